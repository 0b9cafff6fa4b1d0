// A mistake in the options is always an error that names it.
import {
  Classifier,
  cropImage,
  DetectClassify,
  Detector,
  fuseDetectClassify,
  inspectModel,
  Lfm2VlProcessor,
  load,
  loadImage,
  Tracker,
  VisionError,
} from "saccade-vision";
import { draw } from "saccade-vision/draw";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { colourClassifier } from "../support/colour-classifier.js";
import { placement } from "../support/env.js";
import { rejection } from "../support/sample.js";
import { TINY_PICTURE, tinyDetector } from "../support/tiny-models.js";

let detector;
let tracker;
let processor;
let result;

beforeAll(async () => {
  detector = await Detector.create(tinyDetector(), placement);
  tracker = await Tracker.create();
  processor = await Lfm2VlProcessor.create({}, placement);
  [result] = await detector.predict(TINY_PICTURE);
});
afterAll(() => Promise.all([detector, tracker, processor].map((held) => held.dispose())));

async function* frames() {
  yield TINY_PICTURE;
}

const pair = { detector: tinyDetector(), classifier: colourClassifier() };
const CALLS = {
  create: (options) => Detector.create(tinyDetector(), options),
  load: (options) => load(tinyDetector(), options),
  pair: (options) => DetectClassify.create(pair, options),
  predict: (options) => detector.predict(TINY_PICTURE, options),
  profile: (options) => detector.profile(TINY_PICTURE, options),
  stream: async (options) => detector.stream(frames(), options),
  update: async (options) => detector.stream(frames()).update(options),
  inspectModel: (options) => inspectModel(tinyDetector(), options),
  loadImage: (options) => loadImage(TINY_PICTURE, options),
  cropImage: (options) => cropImage(TINY_PICTURE, result.detections[0].bbox, options),
  fuse: (options) => fuseDetectClassify(pair.detector, pair.classifier, options),
  "Tracker.create": (options) => Tracker.create(options),
  "Tracker.update": async (options) => tracker.update(result, options),
  "Lfm2VlProcessor.create": (options) => Lfm2VlProcessor.create({}, options),
  process: (options) => processor.process(TINY_PICTURE, options),
  views: (options) => processor.views(TINY_PICTURE, options),
  draw: async (options) => draw({}, result, options),
};

async function refusal(call, options) {
  const error = await rejection(CALLS[call](options));
  expect(error).toBeInstanceOf(VisionError);
  expect(error.code).toBe("invalid-option");
  return error.message;
}

test.each(Object.keys(CALLS))(
  "%s refuses an unknown option, a bad signal, and options that are no object",
  async (call) => {
    expect(await refusal(call, { colour: 1 })).toContain("no option `colour`");
    expect(await refusal(call, { signal: new AbortController() })).toContain("`signal`");
    for (const options of [null, 0.85, "fast", [], true])
      expect(await refusal(call, options)).toContain("an object");
  },
);

test.each([
  ["predict", { conf: 0.5 }, "Use `confThreshold`"],
  ["predict", { iou: 0.5 }, "Use `iouThreshold`"],
  ["predict", { max_det: 5 }, "Use `maxDetections`"],
  ["predict", { agnostic_nms: true }, "Use `agnostic`"],
  ["predict", { top_k: 1 }, "Use `topK`"],
  ["create", { imgsz: 320 }, "Use `inputSize`"],
  ["predict", { imgsz: 320 }, "`inputSize` is an option of create()"],
  ["predict", { track: true }, "`track` is an option of stream()"],
  ["predict", { tiles: { Size: 64 } }, "Use `tiles.size`"],
  ["pair", { classifier: { conf: 1 } }, "`classifier.conf`"],
  ["create", { classifier: {} }, "`classifier`"],
  ["load", { classifier: { mean: [0, 0, 0] } }, "`classifier.mean`"],
])("%s with %j advises %s", async (call, options, advice) => {
  expect(await refusal(call, options)).toContain(advice);
});

describe("a value of the wrong type is refused", () => {
  const WRONG = {
    predict: {
      classes: [0, "cat", [0.5], [[0]]],
      tiles: ["false", 1, []],
      agnostic: ["no", 0],
      raiseOnEmpty: [1],
      confThreshold: ["0.5", 50, Number.NaN],
      maxDetections: [0, "5", 5n],
      onProgress: [true],
      alpha: ["black", false],
    },
    create: {
      worker: ["false"],
      cache: [0],
      widenHalf: ["yes"],
      applySoftmax: ["false"],
      family: [5],
      labels: [3, true],
      inputSize: ["640", [640], 0],
      mean: [0.5, "abc"],
      std: [[1, 0, 1]],
      resize: ["fill"],
      colorOrder: ["BGR"],
      pixelRange: [255, [0, 2], ["0", "1"]],
      providers: ["wasm", []],
      threads: ["2"],
      assetsUrl: [1],
      sidecar: [1],
      externalData: [1, { a: 1 }],
    },
    stream: { track: ["true"], keepFrame: [1], maxFps: ["30", 0], workers: [0] },
    fuse: { validate: ["false"], resize: ["letterbox"], detector: ["yolo9"] },
    draw: { mirror: ["false"], label: ["name"], colors: ["red", [1]], over: ["#video"] },
  };
  test.each(Object.keys(WRONG))("by %s", async (call) => {
    for (const [name, values] of Object.entries(WRONG[call])) {
      for (const value of values)
        expect(await refusal(call, { [name]: value })).toContain(`\`${name}\` must be`);
    }
  });
});

test("an option that is undefined or null is not given, and an inherited one counts", async () => {
  const options = { classes: null, signal: null, conf: undefined, confThreshold: undefined };
  expect((await detector.predict(TINY_PICTURE, options))[0]).toHaveLength(1);
  expect((await detector.predict(TINY_PICTURE, Object.create({ confThreshold: 0.9 })))[0]).toHaveLength(0);
  await (
    await Classifier.create(colourClassifier(), { ...placement, labels: null, threads: null })
  ).dispose();
});
