import {
  ClassificationResult,
  EdgeResult,
  EmbeddingResult,
  Mask,
  RestorationResult,
  SemanticResult,
} from "saccade-vision";
import { draw } from "saccade-vision/draw";
import { expect, test } from "vitest";
import { CLEAR, extentOf, factsOf, pixelAt, pixelsOf, RED, resultOf } from "../support/drawing.js";
import { inBrowser } from "../support/env.js";

const NODE_CANVAS = "@napi-rs/canvas";
const Canvas = inBrowser ? OffscreenCanvas : (await import(/* @vite-ignore */ NODE_CANVAS)).Canvas;
const shapesOnly = { colors: ["red", "blue"], label: false };
const box = [20, 40, 80, 90];

function drawn(result, options = shapesOnly, [width, height] = [200, 100]) {
  const canvas = new Canvas(width, height);
  draw(canvas, result, options);
  return canvas;
}

const crop = (canvas, ...area) => [...canvas.getContext("2d").getImageData(...area).data];

test("a box is an outline, scaled to the canvas, on top of what is there", () => {
  const canvas = new Canvas(400, 200);
  const context = canvas.getContext("2d");
  context.fillRect(100, 100, 1, 1);
  draw(canvas, resultOf({ box }), shapesOnly);
  expect(extentOf(pixelsOf(canvas))).toEqual([39, 79, 161, 181]);
  expect([pixelAt(canvas, 40, 120), pixelAt(canvas, 60, 120), pixelAt(canvas, 100, 100)]).toEqual([
    RED,
    CLEAR,
    [0, 0, 0, 255],
  ]);
  expect(context.lineWidth).toBe(1);
});

test("a colour goes with the track, or else the class", () => {
  const edge = (detection, colors) => pixelAt(drawn(resultOf({ box, ...detection }), { colors }), 20, 60);
  expect(edge({ trackId: 3, classId: 0 })).toEqual(edge({ trackId: 3, classId: 1 }));
  expect(edge({ trackId: 3 })).not.toEqual(edge({ trackId: 4 }));
  expect(edge({ classId: 0 })).not.toEqual(edge({ classId: 1 }));
  expect(edge({}, { cat: "red" })).toEqual(RED);
  expect(edge({ className: "constructor" }, { cat: "red" })).toEqual(edge({}));
});

test.for([
  ["navy", 255],
  ["yellow", 0],
])("text stands out on %s, and stays in sight at the corner", ([color, ink]) => {
  const canvas = drawn(resultOf({ box: [190, 0, 200, 50] }), { colors: [color] });
  const text = extentOf(pixelsOf(canvas), ([red, , , alpha]) => alpha === 255 && Math.abs(red - ink) < 60);
  expect(text[0]).toBeLessThan(165);
  expect(text[1]).toBeGreaterThan(0);
  expect(text[2]).toBeLessThan(200);
  expect(text[3]).toBeLessThan(20);
});

test("the label names the track and the second stage, unless `label` says otherwise", () => {
  const result = resultOf({ box, trackId: 7, classification: { className: "tabby", confidence: 0.5 } });
  const all = (options) => crop(drawn(result, options), 0, 0, 200, 100);
  expect(all({})).toEqual(all({ label: () => "#7 cat 90% · tabby 50%" }));
  expect(all({})).not.toEqual(all({ label: ({ className }) => className }));
});

test("mirror flips the shapes and not the text", () => {
  const mirrored = drawn(resultOf({ box }), { mirror: true });
  expect(crop(mirrored, 0, 0, 200, 100)).toEqual(
    crop(drawn(resultOf({ box: [120, 40, 180, 90] }), {}), 0, 0, 200, 100),
  );
});

function leftHalfOf(x, y, width, height) {
  const runs = Int32Array.from(Array.from({ length: height }, (_, row) => [row, 0, width / 2]).flat());
  return new Mask([x, y, width, height], runs, new Int32Array());
}

test("a mask of a huge picture is drawn at the canvas's resolution", () => {
  const { detections } = resultOf({ box: [0, 0, 0, 0], mask: leftHalfOf(20000, 40000, 60000, 50000) });
  const canvas = drawn({ ...factsOf("segment"), origShape: [100000, 200000], detections });
  const tinted = ([, , , alpha]) => alpha === 115;
  expect(extentOf(pixelsOf(canvas), tinted)).toEqual([20, 40, 50, 90]);
});

test("a mask tints its own pixels, also mirrored", () => {
  const result = resultOf({ box, mask: leftHalfOf(20, 40, 60, 50) });
  const [plain, mirrored] = [false, true].map((mirror) => drawn(result, { ...shapesOnly, mirror }));
  expect([pixelAt(plain, 48, 60), pixelAt(plain, 51, 60)]).toEqual([[255, 0, 0, 115], CLEAR]);
  expect([pixelAt(mirrored, 151, 60), pixelAt(mirrored, 148, 60)]).toEqual([[255, 0, 0, 115], CLEAR]);
});

test("masks that overlap blend as they do when drawn one by one", () => {
  const found = [0, 1].map((classId) => ({
    box: [0, 0, 0, 0],
    classId,
    mask: leftHalfOf(20 + 10 * classId, 40, 60, 50),
  }));
  const together = drawn(resultOf(...found));
  const inTurn = drawn(resultOf(found[1]));
  draw(inTurn, resultOf(found[0]), shapesOnly);
  expect(pixelAt(together, 40, 60)[3]).toBe(178);
  const expected = pixelsOf(inTurn).data;
  expect(pixelsOf(together).data.every((value, index) => Math.abs(value - expected[index]) <= 2)).toBe(true);
});

test("17 keypoints get the COCO skeleton, and unseen ones are left out", () => {
  function pose(length) {
    const keypoints = Array.from({ length }, () => ({ x: 150, y: 20, confidence: 0.1 }));
    keypoints[5] = { x: 40, y: 50, confidence: 1 }; // the shoulders
    keypoints[6] = { x: 100, y: 50, confidence: 1 };
    const canvas = drawn(resultOf({ box: [0, 0, 200, 100], keypoints }));
    return [pixelAt(canvas, 40, 51), pixelAt(canvas, 70, 50), pixelAt(canvas, 150, 20)];
  }
  expect(pose(17)).toEqual([RED, RED, CLEAR]);
  expect(pose(7)).toEqual([RED, CLEAR, CLEAR]);
});

test("a rotated box is drawn by its corners", () => {
  const obb = {
    corners: [
      [100, 10],
      [140, 50],
      [100, 90],
      [60, 50],
    ],
  };
  const canvas = drawn(resultOf({ box: [60, 10, 140, 90], obb }));
  expect(pixelAt(canvas, 120, 30)[3]).toBeGreaterThan(200);
  expect(pixelAt(canvas, 60, 10)).toEqual(CLEAR);
});

test("a classification lists its classes", () => {
  const probabilities = ["cat", "dog"].map((className, classId) => ({
    classId,
    className,
    probability: 0.5,
  }));
  const canvas = drawn(new ClassificationResult(factsOf("classify"), { probabilities }), {
    colors: ["red", "blue"],
  });
  expect([10, 33, 60].map((y) => pixelAt(canvas, 9, y))).toEqual([RED, [0, 0, 255, 255], CLEAR]);
});

const halves = (Values) => ({
  width: 200,
  height: 100,
  data: Values.from({ length: 20000 }, (_, index) => (index % 200 < 100 ? 0 : 1)),
});
const sides = (canvas, y = 50) => [pixelAt(canvas, 50, y), pixelAt(canvas, 150, y)];

test("a class map tints each pixel by its class", () => {
  // A canvas stores premultiplied colours, so Firefox reads 255 back as 254.
  const near = (pixel) => pixel.map((value) => expect.toBeOneOf([value - 1, value]));
  expect(sides(drawn(new SemanticResult(factsOf("semantic"), halves(Uint16Array))))).toEqual([
    near([255, 0, 0, 140]),
    near([0, 0, 255, 140]),
  ]);
});

test("a map that is finer than the canvas keeps its proportions", () => {
  const canvas = drawn(new SemanticResult(factsOf("semantic"), halves(Uint16Array)), shapesOnly, [20, 10]);
  expect(extentOf(pixelsOf(canvas), ([red]) => red >= 254)).toEqual([0, 0, 10, 10]);
});

test("edges are white on a shade", () => {
  const [none, full] = sides(drawn(new EdgeResult(factsOf("edge"), halves(Float32Array))));
  expect([none.slice(0, 3), full]).toEqual([
    [0, 0, 0],
    [255, 255, 255, 255],
  ]);
});

test("a restored picture fills the canvas", () => {
  const data = Uint8ClampedArray.from({ length: 400 * 200 * 4 }, (_, index) =>
    index % 4 === 3 ? 255 : index % 251,
  );
  const canvas = drawn(
    new RestorationResult(factsOf("restore"), { data, width: 400, height: 200 }),
    {},
    [400, 200],
  );
  expect(pixelsOf(canvas).data.every((value, index) => value === data[index])).toBe(true);
});

test("an embedding is a bar for each value", () => {
  const canvas = drawn(new EmbeddingResult(factsOf("embed"), Float32Array.of(0.7, -0.7)));
  expect([sides(canvas, 85)[0], sides(canvas, 95)[1]]).toEqual([RED, [0, 0, 255, 255]]);
});
