// Exports that are unusual, bare or broken: each gives the right boxes with no options, or an error that says why.
import { Classifier, Detector, inspectModel, load } from "saccade-vision";
import { describe, expect, onTestFinished, test } from "vitest";
import { colourClassifier } from "../support/colour-classifier.js";
import { dataFile, hasData, placement, readBytes } from "../support/env.js";
import { INT8, initializer, input, node, onnxModel, output, withMetadata } from "../support/onnx.js";
import { findings, rejection } from "../support/sample.js";
import { plainPicture } from "../support/tflite.js";
import { TINY_BOX, TINY_PICTURE, tinyDetector, tinyHead } from "../support/tiny-models.js";

async function open(Task, model, options) {
  const task = await Task.create(model, { ...placement, ...options });
  onTestFinished(() => task.dispose());
  return task;
}

async function onlyObject(detector) {
  const [result] = await detector.predict(plainPicture([0, 0, 0], ...detector.inputSize));
  expect(result.detections.map(({ bbox }) => bbox.asXyxy())).toEqual([TINY_BOX]);
  return result.detections[0];
}

describe.each(["builtin", "onnxruntime"])("on %s", (engine) => {
  const forty = JSON.stringify(Array.from({ length: 40 }, (_, id) => `n${id}`));

  test.each([
    ["one class", { classes: 1, metadata: { names: "{0: 'item'}" } }, [32, 32], "item"],
    ["an input of 320x416", { size: [320, 416] }, [416, 320], "dog"],
    ["fewer anchors than channels", { classes: 40, metadata: { names: forty } }, [32, 32], "n39"],
    ["initializers among the inputs", { extra: [input("sum", [1, 3, 1, 1])] }, [32, 32], "dog"],
  ])("a detector with %s needs no options", async (_, recipe, inputSize, className) => {
    const detector = await open(Detector, tinyDetector(recipe), { engine });
    expect(detector.inputSize).toEqual(inputSize);
    expect(await onlyObject(detector)).toMatchObject({ className, confidence: 0.5 });
  });

  test.each([
    ["a score", 5 * 21 + 3],
    ["a box", 3],
  ])("NaN in %s is an error, never an empty success", async (_, index) => {
    const detector = await open(Detector, tinyDetector({ head: tinyHead().with(index, Number.NaN) }), {
      engine,
    });
    expect(await rejection(detector.predict(TINY_PICTURE))).toMatchObject({
      name: "InferenceError",
      code: "output-not-finite",
    });
  });

  test.each([
    ["ends in logits", {}, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]],
    ["ends in Softmax", { softmax: true }, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]],
    [
      "is Ultralytics'",
      { softmax: true, family: null, metadata: { author: "Ultralytics", task: "classify" } },
      [0, 0, 0],
      [1, 1, 1],
    ],
  ])("a classifier that %s gets its toolkit's pixels and one softmax", async (_, recipe, mean, std) => {
    const colour = [51, 204, 102];
    const classifier = await open(Classifier, colourClassifier(recipe), { engine });
    const [{ probabilities }] = await classifier.predict(plainPicture(colour));
    const weights = colour.map((value, channel) => Math.exp((value / 255 - mean[channel]) / std[channel]));
    expect(probabilities).toHaveLength(3);
    for (const { classId, probability } of probabilities)
      expect(probability).toBeCloseTo(weights[classId] / weights.reduce((sum, weight) => sum + weight), 4);
  });
});

test("a bare head with YOLOv5's shape, but landmarks where its class scores belong, is refused", async () => {
  const head = new Float32Array(63 * 16);
  head.set([12, 12, 16, 8, 0.9, 9, 10, 15, 10, 12, 12, 10, 14, 14, 14, 0.9]);
  const shape = [1, 63, 16];
  const faces = onnxModel([
    node("Identity", ["head"], "output"),
    initializer("head", shape, head),
    input("images", [1, 3, 32, 32]),
    output("output", shape),
  ]);
  expect((await rejection((await open(Detector, faces)).predict(TINY_PICTURE))).code).toBe(
    "output-out-of-range",
  );
});

test("ids with gaps keep their names", async () => {
  const detector = await open(
    Detector,
    tinyDetector({ classes: 4, metadata: { names: "{3: 'd', 0: 'a'}" } }),
  );
  expect(detector.labels).toEqual(["a", "class_1", "class_2", "d"]);
  expect(await onlyObject(detector)).toMatchObject({ classId: 3, className: "d" });
});

test("names and metadata keys that JavaScript objects have too are plain text", async () => {
  const names = ["__proto__", "constructor"];
  const model = tinyDetector({ metadata: { names: JSON.stringify(names), ["__proto__"]: "x" } });
  const detector = await open(Detector, model, { classes: ["constructor"] });
  expect(detector.labels).toEqual(names);
  expect((await onlyObject(detector)).className).toBe("constructor");
  expect(Object.entries(detector.session.metadata)).toContainEqual(["__proto__", "x"]);
});

test("names that cannot be read can be inspected, and replaced", async () => {
  const model = tinyDetector({ metadata: { names: "cat,dog" } });
  expect(await inspectModel(model, placement)).toMatchObject({ names: {}, metadata: { names: "cat,dog" } });
  expect((await rejection(open(Detector, model))).code).toBe("labels-invalid");
  expect((await onlyObject(await open(Detector, model, { labels: ["a", "b"] }))).className).toBe("b");
});

describe("an int8 head whose scale is too coarse for scores is refused", () => {
  const quantized = (ending, type) =>
    withMetadata(
      onnxModel([
        node("QuantizeLinear", ["head", "scale", "zero"], ending ? "steps" : "output0"),
        ...(ending ? [node(ending, ["steps", "scale", "zero"], "output0")] : []),
        initializer("head", [1, 6, 21], tinyHead()),
        initializer("scale", [], Float32Array.of(2.5)),
        initializer("zero", [], Int8Array.of(-128)),
        input("images", [1, 3, 32, 32]),
        output("output0", [1, 6, 21], type),
      ]),
      { author: "Ultralytics", task: "detect", stride: "32", names: "{0: 'cat', 1: 'dog'}" },
    );

  test.each([
    ["as int8", quantized(undefined, INT8)],
    ["behind a float output", quantized("DequantizeLinear")],
  ])("%s", async (_, model) => {
    expect(await rejection(open(Detector, model))).toMatchObject({
      code: "quantization-too-coarse",
      message: expect.stringContaining("2.5"),
    });
  });
});

describe.skipIf(!hasData)("a real export without its metadata", () => {
  const BLANK = Object.fromEntries(
    "author description task names imgsz stride args end2end kpt_shape kpt_names license docs version batch channels date"
      .split(" ")
      .map((key) => [key, ""]),
  );
  const photo = dataFile("images/bus.jpg");
  const unnamed = (result) => findings(result).map(({ className: _, ...rest }) => rest);

  test.each([
    ["yolo11n.onnx"],
    ["yolo11n_320_nms.onnx"],
    ["yolo26n_end2end_fp16.onnx"],
    ["yolov8n-seg_fp16.onnx"],
    ["yolov5n.onnx"],
    ["yolo26n-pose_256_qdq.onnx"],
    ["yolov8n_int8.onnx"],
    ["yolo11n_dynamic.onnx"],
  ])("%s gives the same results", async (file) => {
    const bytes = await readBytes(dataFile(`models/${file}`));
    const bare = withMetadata(bytes, BLANK);
    const results = [];
    for (const model of [bytes, bare]) {
      const task = await load(model, { ...placement, widenHalf: true });
      results.push(unnamed((await task.predict(photo))[0]));
      await task.dispose();
    }
    expect(results[0].length).toBeGreaterThan(2);
    expect(results[1]).toEqual(results[0]);
  });
});

test.skipIf(!hasData)("a dynamic model runs at the size that has as many anchors as channels", async () => {
  const photo = dataFile("images/coco_000000000285_bear.jpg");
  const found = [];
  for (const engine of ["builtin", "onnxruntime"]) {
    const detector = await open(Detector, dataFile("models/yolo11n_dynamic.onnx"), { inputSize: 64, engine });
    found.push((await detector.predict(photo))[0].detections.map(({ className }) => className));
  }
  // At this size, Ultralytics takes it for one too.
  expect(found).toEqual([["teddy bear"], ["teddy bear"]]);
});

test.each(["TRT", undefined])(
  "a custom operator, of the domain %s, is named as the cause",
  async (domain) => {
    const model = onnxModel([
      node("EfficientNMS_TRT", ["images"], "count", {}, domain),
      input("images", [1, 3, 32, 32]),
      output("count", [1, 1]),
    ]);
    expect((await rejection(load(model, placement))).message).toContain('custom operator "EfficientNMS_TRT"');
  },
);
