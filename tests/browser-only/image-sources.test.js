import { Detector, ImageLoadError, loadImage } from "saccade-vision";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { pixelsOf } from "../support/drawing.js";
import { defaultModel, inWebKit, placement, readBytes, samplePicture } from "../support/env.js";
import { expectSampleObjects, findings, rejection } from "../support/sample.js";
import { asInk, largestDifference, onWhite, pngOf, SWATCH, withoutAlpha } from "../support/transparency.js";

const detector = await Detector.create(defaultModel, placement);
afterAll(() => detector.dispose());

const imageOf = (src) => Object.assign(new Image(), { src });
const picture = imageOf(samplePicture);
await picture.decode();

function canvasOf(width = 1280, height = 720) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").drawImage(picture, 0, 0, width, height);
  return canvas;
}

async function playingVideo() {
  const canvas = canvasOf();
  const video = Object.assign(document.createElement("video"), {
    muted: true,
    srcObject: canvas.captureStream(),
  });
  // WebKit sends a frame only when the canvas is drawn on.
  const painting = setInterval(() => canvas.getContext("2d").drawImage(picture, 0, 0), 50);
  onTestFinished(() => clearInterval(painting));
  await video.play();
  return video;
}

const sources = {
  "an img that CSS has resized": () => {
    picture.style.cssText = "width: 100px; height: 300px";
    return document.body.appendChild(picture);
  },
  "an img that is still loading": () => imageOf(`${samplePicture}?fresh`),
  canvas: () => canvasOf(),
  OffscreenCanvas: () => {
    const canvas = new OffscreenCanvas(1280, 720);
    canvas.getContext("2d").drawImage(picture, 0, 0);
    return canvas;
  },
  ImageData: () => canvasOf().getContext("2d").getImageData(0, 0, 1280, 720),
  video: playingVideo,
  Request: () => new Request(samplePicture),
  "a data URL": () => canvasOf().toDataURL(),
  "WebP, which the browser decodes": () =>
    new Promise((resolve) => canvasOf().toBlob(resolve, "image/webp", 0.9)),
};

test.each(Object.keys(sources))("%s gives boxes in the picture's own size", async (name) => {
  const [result] = await detector.predict(await sources[name]());
  expect(result.origShape).toEqual([720, 1280]);
  expectSampleObjects(result.detections);
});

test("a large uploaded img gives what its file gives, also once its URL is revoked", async () => {
  const file = await new Promise((resolve) => canvasOf(2560, 1440).toBlob(resolve, "image/jpeg"));
  const image = imageOf(URL.createObjectURL(file));
  const [ofImage, ofFile] = await detector.predict([image, file]);
  expect(findings(ofImage)).toEqual(findings(ofFile));
  URL.revokeObjectURL(image.src);
  expectSampleObjects((await detector.predict(image))[0].detections, 2);
});

test("an ImageBitmap and a VideoFrame stay the caller's", async () => {
  const bitmap = await createImageBitmap(picture);
  const frame = new VideoFrame(bitmap, { timestamp: 0 });
  for (const result of await detector.predict([bitmap, frame])) expectSampleObjects(result.detections);
  expect([bitmap.width, frame.displayWidth]).toEqual([1280, 1280]);
  frame.close();
});

test("a canvas is read at the call", async () => {
  const canvas = canvasOf();
  const call = detector.predict(canvas);
  canvas.getContext("2d").clearRect(0, 0, 1280, 720);
  expectSampleObjects((await call)[0].detections);
});

test("typed arrays and elements from an iframe are read like any others", async () => {
  const realm = document.body.appendChild(document.createElement("iframe")).contentWindow;
  const jpeg = await readBytes(samplePicture);
  const { data } = await loadImage(jpeg, placement);
  const foreign = [
    new realm.Uint8Array(jpeg),
    new realm.Uint8Array(jpeg).buffer,
    new realm.Blob([jpeg]),
    new realm.ImageData(new realm.Uint8ClampedArray(data), 1280),
  ];
  const expected = findings((await detector.predict(jpeg))[0]);
  for (const result of await detector.predict(foreign)) expect(findings(result)).toEqual(expected);
});

test("24 megapixels pass where a canvas may have only 16.7", async () => {
  const bitmap = await createImageBitmap(picture, { resizeWidth: 6528, resizeHeight: 3672 });
  // The limit can be imposed only on this thread.
  vi.stubGlobal("VideoFrame", undefined);
  vi.stubGlobal(
    "OffscreenCanvas",
    class extends OffscreenCanvas {
      getContext(...args) {
        return this.width * this.height > 4096 * 4096 ? null : super.getContext(...args);
      }
    },
  );
  onTestFinished(() => vi.unstubAllGlobals());
  const [result] = await detector.predict(bitmap);
  expect(result.origShape).toEqual([3672, 6528]);
  expectSampleObjects(result.detections, 5.1);
});

test.for([
  [70_000, 3],
  [3, 70_000],
])("a bitmap of %ix%i passes, though no canvas is that long", async ([width, height], { skip }) => {
  const pixels = new ImageData(width, height);
  pixels.data.set(pixels.data.map((_, index) => (index % 4 === 3 ? 255 : index % 251)));
  const bitmap = await createImageBitmap(pixels).catch(() => undefined);
  if (!bitmap) return skip("this browser has no such bitmaps");
  const { data } = await loadImage(bitmap, placement);
  expect(data.findIndex((byte, index) => byte !== pixels.data[index])).toBe(-1);
});

describe("a transparent picture", async () => {
  const pixels = new ImageData(SWATCH.data, SWATCH.width);
  const file = await pngOf(SWATCH);
  const straightBitmap = () => createImageBitmap(pixels, { premultiplyAlpha: "none" });
  function filled(canvas) {
    Object.assign(canvas, { width: 256, height: 256 }).getContext("2d").putImageData(pixels, 0, 0);
    return canvas;
  }
  const canvas = () => filled(document.createElement("canvas"));
  function frameOf(source, init) {
    const frame = new VideoFrame(source, { timestamp: 0, ...init });
    onTestFinished(() => frame.close());
    return frame;
  }
  const frameOfBytes = (format) => frameOf(SWATCH.data, { format, codedWidth: 256, codedHeight: 256 });

  test.for([
    ["ImageData", () => pixels],
    ["an img", () => imageOf(URL.createObjectURL(file))],
    ["a bitmap", straightBitmap],
    ["a bitmap's VideoFrame", async () => frameOf(await straightBitmap())],
    ["a VideoFrame of bytes", () => frameOfBytes("RGBA")],
  ])("is on white as %s, which keeps its hidden colours", async ([name, make], { skip }) => {
    skip(inWebKit && /img|bitmap/.test(name), "WebKit keeps no colours apart from their alpha");
    const source = await make();
    expect(largestDifference((await loadImage(source, placement)).data, onWhite(SWATCH))).toBe(0);
    const { data } = await loadImage(source, { ...placement, alpha: "ignore" });
    expect(largestDifference(data, withoutAlpha(SWATCH))).toBe(0);
  });

  // Firefox and WebKit round otherwise as they multiply.
  const rounding = inWebKit || navigator.userAgent.includes("Firefox") ? 1 : 0;

  test.for([
    ["a canvas", canvas],
    ["an OffscreenCanvas", () => filled(new OffscreenCanvas(1, 1))],
    ["a canvas's bitmap", () => createImageBitmap(canvas())],
    ["a canvas's VideoFrame", () => frameOf(canvas())],
    ["a file's bitmap", () => createImageBitmap(file)],
    ...(inWebKit ? [["an img", () => imageOf(URL.createObjectURL(file))]] : []),
  ])("is on white as %s, whose colours are multiplied by alpha", async ([name, make], { skip }) => {
    skip(inWebKit && name.includes("VideoFrame"), "WebKit lets earlier pictures show through such a frame");
    const { data } = await loadImage(await make(), placement);
    expect(largestDifference(data, onWhite(SWATCH))).toBeLessThanOrEqual(rounding);
  });

  test("is on white also where there is no VideoFrame", async () => {
    vi.stubGlobal("VideoFrame", undefined);
    onTestFinished(() => vi.unstubAllGlobals());
    // WebKit itself multiplies such a bitmap by its alpha twice.
    for (const source of inWebKit ? [canvas()] : [canvas(), await straightBitmap()]) {
      const { data } = await loadImage(source, placement);
      expect(largestDifference(data, onWhite(SWATCH))).toBeLessThanOrEqual(rounding);
    }
  });

  test.skipIf(inWebKit)(
    "is opaque as a VideoFrame of RGBX, which WebKit can neither copy nor draw",
    async () => {
      const { data } = await loadImage(frameOfBytes("RGBX"), placement);
      expect(largestDifference(data, withoutAlpha(SWATCH))).toBe(0);
    },
  );

  test("is white as an empty canvas", async () => {
    const empty = new OffscreenCanvas(1, 1);
    empty.getContext("2d");
    expect([...(await loadImage(empty, placement)).data]).toEqual([255, 255, 255, 255]);
  });

  test("of black ink gives the same boxes as a canvas, a file and an img", async () => {
    const ink = canvasOf();
    ink.getContext("2d").putImageData(new ImageData(asInk(pixelsOf(ink)).data, ink.width), 0, 0);
    const png = await new Promise((resolve) => ink.toBlob(resolve));
    const [first, ...others] = await detector.predict([ink, png, imageOf(URL.createObjectURL(png))]);
    expectSampleObjects(first.detections);
    for (const other of others) expect(findings(other)).toEqual(findings(first));
  });
});

test("a canvas and its bitmaps give the canvas's own pixels, also where there is no VideoFrame", async () => {
  const canvas = canvasOf(333, 201);
  const expected = canvas.getContext("2d").getImageData(0, 0, 333, 201).data;
  const decoded = await createImageBitmap(await new Promise((resolve) => canvas.toBlob(resolve)));
  onTestFinished(() => vi.unstubAllGlobals());
  for (const frames of [VideoFrame, undefined]) {
    vi.stubGlobal("VideoFrame", frames);
    for (const source of [canvas, await createImageBitmap(canvas), decoded]) {
      const { data } = await loadImage(source, placement);
      expect(data.findIndex((byte, index) => byte !== expected[index])).toBe(-1);
    }
  }
});

test("a lazy img that is out of sight is loaded", async () => {
  const image = Object.assign(new Image(), { loading: "lazy", src: `${samplePicture}?lazy` });
  expectSampleObjects((await detector.predict(image))[0].detections);
});

test("a canvas or an img past the limit is refused before it is copied", async () => {
  const drawing = imageOf(
    'data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg" width="15001" height="10000"/>',
  );
  const copy = vi.spyOn(globalThis, "createImageBitmap");
  onTestFinished(() => copy.mockRestore());
  for (const source of [new OffscreenCanvas(15001, 10000), drawing])
    expect((await rejection(detector.predict(source))).message).toMatch(/15001x10000.*150 megapixels/);
  expect(copy).not.toHaveBeenCalled();
});

test("an upload whose URL is revoked, and whose img moves on, never gives the next picture's boxes", async () => {
  const image = imageOf(
    URL.createObjectURL(await new Promise((resolve) => canvasOf(2560, 1440).toBlob(resolve))),
  );
  await image.decode();
  URL.revokeObjectURL(image.src);
  const call = detector.predict(image);
  image.src = samplePicture;
  expect((await rejection(call)).code).toBe("image-not-ready");
});

describe("a source without pixels gets a named error", () => {
  const failed = async () => {
    const image = imageOf(`${samplePicture}.missing`);
    await image.decode().catch(() => {});
    return image;
  };

  test.each([
    ["an img that has failed", failed, /img has failed/],
    ["an img that will fail", () => imageOf(`${samplePicture}.absent`), /img has failed/],
    ["a video with no frame", () => document.createElement("video"), /no frame yet/],
    ["an empty canvas", () => Object.assign(document.createElement("canvas"), { width: 0 }), /no pixels/],
  ])("%s", async (_, make, cause) => {
    const error = await rejection(detector.predict(await make()));
    expect(error).toBeInstanceOf(ImageLoadError);
    expect(error.message).toMatch(cause);
  });
});

test("a call that fails frees its copies of the images that it did not get to", async () => {
  const copying = vi.spyOn(globalThis, "createImageBitmap");
  onTestFinished(() => copying.mockRestore());
  const error = await rejection(detector.predict([new Uint8Array(0), canvasOf(8, 8), canvasOf(8, 8)]));
  const copies = await Promise.all(copying.mock.results.map(({ value }) => value));
  expect(error.code).toBe("image-empty");
  await expect.poll(() => copies.map(({ width }) => width)).toEqual([0, 0]);
});
