import {
  cropImage,
  Detector,
  ImageLoadError,
  LabelMapError,
  load,
  loadImage,
  NoDetectionsError,
} from "saccade-vision";
import { afterAll, describe, expect, test } from "vitest";
import { defaultModel, inBrowser, placement, readBytes, samplePicture } from "../support/env.js";
import { expectSampleObjects, findings, rejection } from "../support/sample.js";
import { TINY_BOX, TINY_PICTURE, tinyDetector } from "../support/tiny-models.js";

const detector = await Detector.create(defaultModel, placement);
const jpeg = await readBytes(samplePicture);
const pixels = await loadImage(jpeg, placement);
const [reference] = await detector.predict(samplePicture);
afterAll(() => detector.dispose());

const blank = (width, height) => ({ data: new Uint8Array(width * height * 3).fill(200), width, height });

describe("the default model", () => {
  test("finds the sample's codes on the builtin engine", () => {
    expect(detector.session).toMatchObject({
      engine: "builtin",
      provider: "wasm",
      inputDtype: "float32",
      fallbackReason: undefined,
    });
    expect(detector.labels).toEqual(["qr_code", "barcode"]);
    expect(reference.origShape).toEqual([720, 1280]);
    expectSampleObjects(reference.detections);
  });

  test("gives the same boxes on onnxruntime", async () => {
    const other = await load(defaultModel, { ...placement, engine: "onnxruntime" });
    const [result] = await other.predict(pixels);
    await other.dispose();
    expect(other).toBeInstanceOf(Detector);
    expect(other.session.engine).toBe("onnxruntime");
    expect([...result.boxes.cls]).toEqual([...reference.boxes.cls]);
    for (const [index, edge] of result.boxes.xyxy.entries())
      expect(edge).toBeCloseTo(reference.boxes.xyxy[index], 1);
    for (const [index, score] of result.boxes.conf.entries())
      expect(score).toBeCloseTo(reference.boxes.conf[index], 3);
  });
});

test("a result offers its boxes in every form", async () => {
  const tiny = await Detector.create(tinyDetector(), placement);
  const [result] = await tiny.predict({ data: new Uint8Array(64 * 64 * 4), width: 64, height: 64 });
  await tiny.dispose();
  const [{ bbox }] = result;
  expect(bbox.asXyxy()).toEqual(TINY_BOX.map((edge) => edge * 2));
  expect(bbox.asXywh()).toEqual([8, 16, 32, 16]);
  expect(bbox.normalized().asXyxy()).toEqual([0.125, 0.25, 0.625, 0.5]);
  expect(result.boxes).toEqual({
    xyxy: Float32Array.of(8, 16, 40, 32),
    conf: Float32Array.of(0.5),
    cls: Int32Array.of(1),
  });
  expect(JSON.parse(JSON.stringify(result)).detections).toEqual([
    { classId: 1, className: "dog", confidence: 0.5, bbox: { x1: 8, y1: 16, x2: 40, y2: 32 } },
  ]);
  expect(Object.keys(result.speed)).toEqual(["load", "preprocess", "inference", "postprocess"]);
});

describe("image sources", () => {
  const pool = new Uint8Array(jpeg.length + 20);
  pool.set(jpeg, 7);
  const rgb = pixels.data.filter((_, index) => index % 4 !== 3);
  const sources = {
    URL: () => new URL(samplePicture, inBrowser ? location.href : "file:///"),
    Blob: () => new Blob([jpeg]),
    Response: () => new Response(jpeg),
    ArrayBuffer: () => jpeg.slice().buffer,
    "a slice of a pool": () => pool.subarray(7, 7 + jpeg.length),
    RGBA: () => pixels,
    RGB: () => ({ ...pixels, data: rgb }),
  };

  test.each(Object.keys(sources))("%s", async (name) => {
    expect(findings((await detector.predict(sources[name]()))[0])).toEqual(findings(reference));
  });

  test("an array gives one result for each, in order", async () => {
    const results = await detector.predict([
      blank(40, 30),
      jpeg,
      blank(1, 1),
      blank(10000, 3),
      samplePicture,
    ]);
    expect(results.map((result) => result.origShape)).toEqual([
      [30, 40],
      [720, 1280],
      [1, 1],
      [3, 10000],
      [720, 1280],
    ]);
    expect(findings(results[4])).toEqual(findings(reference));
    expect(await detector.predict([])).toEqual([]);
  });

  test("the caller may overwrite its buffers at once, and keeps them", async () => {
    const buffers = [jpeg.slice(), pixels.data.slice(), pixels.data.slice()];
    const calls = [
      detector.predict(buffers[0]),
      detector.predict(buffers.slice(1).map((data) => ({ ...pixels, data }))),
    ];
    for (const buffer of buffers) buffer.fill(0);
    for (const result of (await Promise.all(calls)).flat())
      expect(findings(result)).toEqual(findings(reference));
    expect(buffers.map((buffer) => buffer.length)).toEqual([
      jpeg.length,
      pixels.data.length,
      pixels.data.length,
    ]);
  });

  test.each([
    ["half a JPEG", jpeg.subarray(0, jpeg.length >> 1), "image-truncated"],
    ["no bytes", new Uint8Array(0), "image-empty"],
    ["a missing file", `${samplePicture}.missing`, "image-not-found"],
    ["pixels of the wrong length", { ...pixels, width: 7 }, "image-invalid"],
    ["float pixels", { data: new Float32Array(3), width: 1, height: 1 }, "image-invalid"],
    ["null", null, "image-invalid"],
  ])("%s is refused, and the detector works on", async (_, source, code) => {
    const error = await rejection(detector.predict(source));
    expect(error).toBeInstanceOf(ImageLoadError);
    expect(error.code).toBe(code);
    expect(findings((await detector.predict(jpeg))[0])).toEqual(findings(reference));
  });

  test("cropImage gives the pixels that a box touches", async () => {
    const crop = await cropImage(pixels, { x1: 1277.5, y1: 10.2, x2: 2000, y2: 11.1 }, placement);
    const row = (y) => [...pixels.data.subarray((y * 1280 + 1277) * 4, (y + 1) * 1280 * 4)];
    expect({ ...crop, data: [...crop.data] }).toEqual({
      width: 3,
      height: 2,
      data: [...row(10), ...row(11)],
    });
  });
});

describe("options", () => {
  const all = findings(reference);
  const run = async (options) => findings((await detector.predict(pixels, options))[0]);

  test("filter the detections", async () => {
    expect(await run({ maxDetections: 2 })).toEqual(all.slice(0, 2));
    expect(await run({ confThreshold: all[1].confidence })).toEqual(
      all.filter((found) => found.confidence > all[1].confidence),
    );
    expect(await run({ classes: ["barcode"] })).toEqual(all.filter((found) => found.classId === 1));
    expect(await run({ classes: [0] })).toEqual(all.filter((found) => found.classId === 0));
    expect(await run({ classes: [] })).toEqual([]);
    expect((await run({ iouThreshold: 1 })).length).toBeGreaterThan(all.length);
  });

  test("given to create are defaults", async () => {
    const strict = await Detector.create(tinyDetector(), {
      ...placement,
      confThreshold: 0.6,
      raiseOnEmpty: true,
    });
    const error = await rejection(strict.predict(TINY_PICTURE));
    expect(error).toBeInstanceOf(NoDetectionsError);
    expect(error.message).toContain("0.6");
    await strict.warmup();
    expect((await strict.predict(TINY_PICTURE, { confThreshold: 0.4 }))[0]).toHaveLength(1);
    expect((await strict.predict(TINY_PICTURE, { raiseOnEmpty: false }))[0]).toHaveLength(0);
    await strict.dispose();
  });

  test("that make no sense are refused by name", async () => {
    expect(await rejection(run({ classes: ["unicorn"] }))).toBeInstanceOf(LabelMapError);
    for (const options of [
      { confThreshold: 25 },
      { iouThreshold: "0.5" },
      { maxDetections: 0 },
      { confThreshold: Number.NaN },
    ]) {
      const error = await rejection(run(options));
      expect(error.code).toBe("invalid-option");
      expect(error.message).toContain(Object.keys(options)[0]);
    }
  });
});

describe("overlapping calls", () => {
  test("on two tasks each get their own result, and only a corrupt image rejects", async () => {
    const second = await Detector.create(defaultModel, placement);
    const images = await Promise.all(
      Array.from({ length: 10 }, (_, index) =>
        cropImage(pixels, { x1: index * 30, y1: 0, x2: 1280, y2: 720 }, placement),
      ),
    );
    const serial = [];
    for (const image of images) serial.push(findings((await detector.predict(image))[0]));
    images[4] = jpeg.subarray(0, 5000);

    const outcomes = await Promise.all(
      [detector, second].map((task) => Promise.allSettled(images.map((image) => task.predict(image)))),
    );
    await second.dispose();
    for (const settled of outcomes) {
      expect(settled.map(({ value, reason }) => (value ? findings(value[0]) : reason.name))).toEqual(
        serial.with(4, "ImageLoadError"),
      );
    }
  });

  test("a signal aborts only its own", async () => {
    const controller = new AbortController();
    const calls = [
      detector.predict(pixels),
      detector.predict(pixels, { signal: controller.signal }),
      detector.predict(pixels),
    ];
    controller.abort();
    const [first, aborted, last] = await Promise.allSettled(calls);
    expect(aborted.reason.name).toBe("AbortError");
    for (const { value } of [first, last]) expect(findings(value[0])).toEqual(findings(reference));
  });

  test.each(["builtin", "onnxruntime"])("all settle when a task on %s is disposed, twice", async (engine) => {
    const task = await Detector.create(defaultModel, { ...placement, engine });
    const calls = Promise.allSettled([task.predict(pixels), task.predict(jpeg), task.predict(pixels)]);
    await task.dispose();
    await task[Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose")]();
    expect((await calls).map(({ reason }) => reason?.code)).toEqual(["disposed", "disposed", "disposed"]);
    expect((await rejection(task.predict(pixels))).code).toBe("disposed");
  });
});

test("wasm memory does not grow after the first frames, nor with failed calls", async () => {
  const memory = async () => (await detector.profile(pixels)).memoryBytes;
  const round = () => Promise.allSettled([detector.predict(jpeg), detector.predict(jpeg.subarray(0, 90000))]);
  await round();
  const before = await memory();
  for (let count = 0; count < 25; count++) await round();
  expect(await memory()).toBe(before);
});
