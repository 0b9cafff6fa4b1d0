import {
  Classifier,
  cropImage,
  DetectClassify,
  Detector,
  FusionError,
  fuseDetectClassify,
  inspectModel,
  load,
  loadImage,
} from "saccade-vision";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { colourClassifier } from "../support/colour-classifier.js";
import { dataFile, defaultModel, hasData, placement, samplePicture } from "../support/env.js";

const fuse = (classifier, options, detector = defaultModel) =>
  fuseDetectClassify(detector, classifier, { ...placement, validate: false, ...options });

async function predictOnce(opening, picture, options) {
  const task = await opening;
  try {
    return (await task.predict(picture, options))[0];
  } finally {
    await task.dispose();
  }
}

function meanColour({ data }) {
  const sums = [0, 0, 0, 0];
  for (const [index, value] of data.entries()) sums[index % 4] += value;
  return sums.slice(0, 3).map((sum) => sum / sums[3]);
}

let picture;
let alone;

beforeAll(async () => {
  // A tint that changes from left to right gives each object its own colour.
  picture = await loadImage(samplePicture, placement);
  for (let at = 0; at < picture.data.length; at += 4) {
    const across = ((at / 4) % picture.width) / picture.width;
    picture.data[at] *= 1 - 0.4 * across;
    picture.data[at + 2] *= 0.6 + 0.4 * across;
  }
  alone = await predictOnce(Detector.create(defaultModel, placement), picture, { iouThreshold: 0.45 });
  expect(alone.length).toBeGreaterThan(2);
});

describe("fuseDetectClassify", () => {
  test.each([
    [1, {}],
    ["n", {}],
    [1, { cropSource: "original" }],
    ["n", { maxDetections: null }],
  ])(
    "finds the detector's objects and classifies each one's pixels: batch %s, %j",
    async (batch, options) => {
      const fused = await fuse(colourClassifier({ batch }), {
        normalization: "none",
        applySoftmax: false,
        ...options,
      });
      const result = await predictOnce(load(fused, placement), picture);
      expect(result.task).toBe("detect-classify");
      expect(result.length).toBe(alone.length);
      for (const [index, { className, bbox, classification }] of result.detections.entries()) {
        expect(className).toBe(alone.detections[index].className);
        expect(bbox.asXyxy()).toEqual(
          alone.detections[index].bbox.asXyxy().map((edge) => expect.closeTo(edge, 1)),
        );
        const colour = meanColour(await cropImage(picture, bbox, placement));
        expect(classification.probabilities).toHaveLength(3);
        for (const { classId, probability } of classification.probabilities) {
          expect(Math.abs(probability - colour[classId])).toBeLessThan(0.02);
        }
      }
    },
  );

  test("writes the format's version, and the sizes that it is given", async () => {
    const fused = await fuse(colourClassifier({ side: "side" }), { cropSize: [24, 16], validate: true });
    const { metadata, inputs, outputs } = await inspectModel(fused, placement);
    expect(metadata).toMatchObject({
      "saccade.fusion_version": "1",
      "ovs.crop_size": "24,16",
      "ovs.classifier_normalization": "imagenet",
    });
    expect(inputs).toMatchObject([{ name: "images", type: "float32" }]);
    expect(outputs.map(({ name, shape }) => `${name} ${shape}`)).toEqual([
      "boxes 20,4",
      "scores 20",
      "classes 20",
      "num_detections 1",
      "probs 20,3",
    ]);
  });

  test("warns where a model's fixed size overrules an option", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    await fuse(colourClassifier(), { cropSize: 64 });
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/32x32.*cropSize/)]]);
    warn.mockRestore();
  });

  test.each([
    ["a dynamic size", colourClassifier({ side: "side" }), "fusion-size", /cropSize/],
    ["other channels", colourClassifier({ channels: 1 }), "fusion-model", /channels/],
    ["an ancient opset", colourClassifier({ opset: 6 }), "fusion-opset", /opset 6/],
    ["a second detector", defaultModel, "fusion-model", /classifier cannot be fused/],
    ["half a file", colourClassifier().slice(0, 60), "model-truncated", /classifier cannot be read/],
    ["a graph that does not run", colourClassifier({ pool: "Unheard" }), "fusion-invalid", /Unheard/],
  ])("refuses a classifier with %s", async (_, classifier, code, message) => {
    const error = await fuse(classifier, { validate: true, normalization: "none" }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(FusionError);
    expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  });

  test.each([
    { maxDetections: 0 },
    { confThreshold: 2 },
    { std: [1, 0, 1] },
    { mean: [0, 0, 0], normalization: "imagenet" },
    { cropSource: "source" },
    { samplingRatio: -1 },
    { inputScale: Number.NaN },
  ])("refuses the options %j", async (options) => {
    await expect(fuse(colourClassifier(), options)).rejects.toMatchObject({ code: "invalid-option" });
  });

  describe.skipIf(!hasData)("with real detectors", () => {
    const fuseReal = (name) => fuse(colourClassifier(), {}, dataFile(`models/${name}`));

    test.each([
      ["yolo26n_end2end_fp16.onnx", "fusion-head", /chooses its own/],
      ["yolo11n_320_nms.onnx", "fusion-head", /chooses its own/],
      ["yolov5n.onnx", "fusion-head", /objectness/],
      ["yolox_nano.onnx", "fusion-head", /objectness/],
      ["yolov5n_fp16.tflite", "fusion-model", /not an ONNX file/],
    ])("refuses %s", async (name, code, message) => {
      await expect(fuseReal(name)).rejects.toMatchObject({
        name: "FusionError",
        code,
        message: expect.stringMatching(message),
      });
    });

    test.each(["yolov8n-seg_fp16.onnx", "yolo11n_dynamic.onnx", "yolo26n-pose_256_qdq.onnx"])(
      "%s finds the two people",
      async (name) => {
        const opening = DetectClassify.create(await fuseReal(name), placement);
        const result = await predictOnce(opening, dataFile("images/zidane.jpg"), {
          confThreshold: 0.5,
          classes: ["person"],
        });
        const people = result.detections.map(({ className, bbox }) => [className, bbox.height > 400]);
        expect(people).toEqual([
          ["person", true],
          ["person", true],
        ]);
      },
    );
  });
});

describe("DetectClassify with two models", () => {
  const create = () =>
    DetectClassify.create({ detector: defaultModel, classifier: colourClassifier() }, placement);

  test("equals the detector, and then the classifier on each crop of the full-size picture", async () => {
    const result = await predictOnce(create(), picture, { iouThreshold: 0.45 });
    expect(result.boxes).toEqual(alone.boxes);
    const classifier = await Classifier.create(colourClassifier(), placement);
    for (const { bbox, classification } of result) {
      const [expected] = await classifier.predict(await cropImage(picture, bbox, placement));
      expect(classification.probabilities).toEqual(expected.probabilities);
    }
    await classifier.dispose();
    expect(new Set(result.detections.map(({ classification }) => classification.confidence)).size).toBe(
      alone.length,
    );
  });

  test("classifies what tiles find, and nothing in an empty picture", async () => {
    const tiled = await predictOnce(create(), picture, { tiles: { size: 640 } });
    expect(tiled.detections.map(({ classification }) => classification.probabilities.length)).toEqual(
      alone.detections.map(() => 3),
    );
    expect((await predictOnce(create(), { data: new Uint8Array(300), width: 10, height: 10 })).length).toBe(
      0,
    );
  });
});
