// The browser is the reference: the picture has a green rectangle, and a screenshot shows where CSS has put it.
import { draw } from "saccade-vision/draw";
import { afterEach, describe, expect, test, vi } from "vitest";
import { page } from "vitest/browser";
import { extentOf, pixelsOf, resultOf } from "../support/drawing.js";
import { placement } from "../support/env.js";

const box = [80, 30, 110, 60];
const picture = Object.assign(document.createElement("canvas"), { width: 200, height: 100 });
const paint = () => Object.assign(picture.getContext("2d"), { fillStyle: "lime" }).fillRect(80, 30, 30, 30);
paint();

async function elementOf(tag) {
  const element = document.createElement(tag);
  if (tag === "img") await Object.assign(element, { src: picture.toDataURL() }).decode();
  else {
    const playing = Object.assign(element, { muted: true, srcObject: picture.captureStream() }).play();
    paint();
    await playing;
  }
  return element;
}

async function stage({ tag = "img", style = "", canvasStyle = "", frameStyle = "" }) {
  const frame = document.body.appendChild(document.createElement("div"));
  const [over, canvas] = [await elementOf(tag), document.createElement("canvas")];
  frame.style.cssText = `width: 320px; height: 260px; padding: 9px; background: white; overflow: hidden; ${frameStyle}`;
  over.style.cssText = `display: block; width: 240px; height: 180px; ${style}`;
  canvas.style.cssText = canvasStyle;
  frame.append(over, canvas);
  return { frame, over, canvas };
}

async function screenshot(element) {
  const base64 = await page.screenshot({ element, save: false });
  const bitmap = await createImageBitmap(await (await fetch(`data:image/png;base64,${base64}`)).blob());
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  return pixelsOf(canvas);
}

afterEach(() => {
  document.body.replaceChildren();
  vi.unstubAllGlobals();
});

describe.runIf(placement.worker)("a canvas over an element", () => {
  test.for([
    { style: "object-fit: fill" },
    { style: "object-fit: contain; object-position: left top" },
    { style: "object-fit: cover; object-position: 80% 0" },
    { style: "object-fit: none; object-position: right 10px bottom 20px" },
    { style: "object-fit: scale-down; object-position: -15px 25%" },
    { style: "object-fit: scale-down; width: 150px" },
    {
      style:
        "object-fit: cover; box-sizing: border-box; border: 7px solid; padding: 3px 20px 9px 0; margin: 11px",
    },
    { style: "object-fit: cover; object-position: 20% 0; transform: scaleX(-1)" },
    { style: "scale: -1 1", canvasStyle: "scale: -1 1" },
    { style: "margin-left: 30px", frameStyle: "transform: scale(-0.8, 0.8)" },
    {
      frameStyle: "position: relative",
      canvasStyle: "position: absolute; inset: 0; width: 100%; height: 100%",
    },
    { tag: "video" },
  ])("lines up under %j", async (layout) => {
    const { frame, over, canvas } = await stage(layout);
    draw(canvas, resultOf({ box: [0, 0, 200, 100] }), { over, colors: ["red"] });
    draw(canvas, resultOf({ box }), { over, colors: ["red"], label: false });
    const shot = await screenshot(frame);
    const inside = extentOf(shot, ([red, green, blue]) => red < 100 && green > 150 && blue < 100);
    const outside = extentOf(shot, ([red, green, blue]) => red > 150 && green < 130 && blue < 130);
    // The line is 2 pixels wide, and covers the rectangle's edge.
    const widths = outside.map((edge, side) => (side < 2 ? inside[side] - edge : edge - inside[side]));
    for (const width of widths) expect(Math.abs(width - 2)).toBeLessThanOrEqual(1);
  });

  test("has a pixel for each of the screen's, and does not grow", async () => {
    vi.stubGlobal("devicePixelRatio", 3);
    const { over, canvas } = await stage({ style: "width: 200px; height: 100px" });
    for (let round = 0; round < 3; round++) draw(canvas, resultOf({ box }), { over, label: false });
    expect([canvas.width, canvas.height, canvas.clientWidth]).toEqual([600, 300, 200]);
    expect(extentOf(pixelsOf(canvas))).toEqual([237, 87, 333, 183]);
  });

  test("draws and clears all over a wide picture that follows a portrait one", async () => {
    const { frame, over: wide, canvas } = await stage({ style: "width: 200px; height: 100px" });
    const portrait = Object.assign(document.createElement("canvas"), { width: 50, height: 100 });
    portrait.style.cssText = "width: 200px; height: 100px; object-fit: contain";
    frame.append(portrait);
    draw(canvas, resultOf({ box }), { over: portrait });
    draw(canvas, resultOf({ box: [10, 20, 190, 80] }), { over: wide, label: false });
    expect(extentOf(pixelsOf(canvas))).toEqual([9, 19, 191, 81]);
    draw(canvas, resultOf(), { over: wide });
    expect(extentOf(pixelsOf(canvas))).toBeUndefined();
  });

  test("leaves no clip or transform behind when it resizes the canvas", async () => {
    vi.stubGlobal("devicePixelRatio", 2);
    const { over, canvas } = await stage({ style: "object-fit: contain" });
    draw(canvas, resultOf(), { over });
    canvas.getContext("2d").fillRect(1, 2, 300, 350);
    expect(extentOf(pixelsOf(canvas))).toEqual([1, 2, 301, 352]);
  });

  test("keeps its text readable when CSS flips it with the picture", async () => {
    async function labelOn(frameStyle, found) {
      const { frame, over, canvas } = await stage({
        style: "width: 320px; height: 160px; opacity: 0",
        frameStyle,
      });
      draw(canvas, resultOf({ box: found }), { over, colors: ["yellow"] });
      const { data } = await screenshot(frame);
      frame.remove();
      return data;
    }
    const [flipped, plain] = [await labelOn("scale: -1 1", box), await labelOn("", [90, 30, 120, 60])];
    expect(flipped.filter((value, index) => Math.abs(value - plain[index]) > 150)).toHaveLength(0);
  });
});
