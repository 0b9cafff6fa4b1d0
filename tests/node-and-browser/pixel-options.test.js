// `resize`, `colorOrder`, `pixelRange`, `mean` and `std`, seen through a classifier that gives its input's mean colour.
import {
  Classifier,
  DetectClassify,
  Detector,
  Embedder,
  fuseDetectClassify,
  Segmenter,
} from "saccade-vision";
import { describe, expect, onTestFinished, test } from "vitest";
import { colourClassifier } from "../support/colour-classifier.js";
import { dataFile, hasData, placement } from "../support/env.js";
import { rejection } from "../support/sample.js";
import { plainPicture } from "../support/tflite.js";
import { tinyDetector } from "../support/tiny-models.js";

async function open(Task, model, options) {
  const task = await Task.create(model, { ...placement, ...options });
  onTestFinished(() => task.dispose());
  return task;
}

const bare = colourClassifier({ family: null });
const COLOUR = [255, 102, 51];
const near = (values) => values.map((value) => expect.closeTo(value, 3));
const byClass = ({ probabilities }) =>
  probabilities.toSorted((a, b) => a.classId - b.classId).map(({ probability }) => probability);

async function meansOf(model, options, picture = plainPicture(COLOUR)) {
  const classifier = await open(Classifier, model, { applySoftmax: false, ...options });
  return byClass((await classifier.predict(picture))[0]);
}

const VALUES = [
  [{ pixelRange: [0, 1] }, [1, 0.4, 0.2]],
  [{ pixelRange: [-1, 1] }, [1, -0.2, -0.6]],
  [{ pixelRange: [0, 255], colorOrder: "bgr" }, [51, 102, 255]],
  [{ mean: [0.5, 0, 0] }, [0.5, 0.4, 0.2]],
  [{ pixelRange: [-1, 1], mean: [0.5, 0, 0], std: [1, 2, 4] }, [0.5, -0.1, -0.15]],
  [{ pixelRange: [0, 255], colorOrder: "bgr", mean: [5, 2, 1], std: [10, 1, 2] }, [25, 100, 25]],
];

test.each(VALUES)("%j gives %j", async (options, expected) => {
  expect(await meansOf(bare, options)).toEqual(near(expected));
});

test("an option replaces only its own part of a family's rule", async () => {
  const normalised = [(1 - 0.485) / 0.229, (0.4 - 0.456) / 0.224, (0.2 - 0.406) / 0.225];
  expect(await meansOf(bare, { family: "imagenet", colorOrder: "bgr" })).toEqual(
    near(normalised.toReversed()),
  );
  expect(await meansOf(bare, { family: "imagenet", std: [1, 1, 1] })).toEqual(near([0.515, -0.056, -0.206]));
});

describe("of a picture whose middle half is white", () => {
  const data = Uint8Array.from({ length: 64 * 32 * 3 }, (_, at) =>
    (Math.floor(at / 3) + 48) % 64 < 32 ? 255 : 0,
  );
  const padded = (0.5 + 114 / 255) / 2;

  test.each([
    [{ mean: [0, 0, 0], std: [1, 1, 1] }, 0.5],
    [{ resize: "stretch" }, 0.5],
    [{ resize: "center-crop" }, 1],
    [{ resize: "letterbox" }, padded],
    [{ resize: "letterbox-top-left" }, padded],
    [{ family: "imagenet", resize: "stretch", mean: [0, 0, 0], std: [1, 1, 1] }, 0.5],
  ])("%j sees a mean of %f", async (options, mean) => {
    expect(await meansOf(bare, options, { data, width: 64, height: 32 })).toEqual(near([mean, mean, mean]));
  });
});

test.each([
  ["letterbox", [8, 0, 40, 16]],
  ["letterbox-top-left", [8, 16, 40, 32]],
  ["stretch", [8, 8, 40, 16]],
  ["center-crop", [20, 8, 36, 16]],
])("boxes find their way back from %s", async (resize, box) => {
  const detector = await open(Detector, tinyDetector(), { resize });
  const [result] = await detector.predict(plainPicture(COLOUR, 64, 32));
  expect(result.detections[0].bbox.asXyxy()).toEqual(box);
});

test.skipIf(!hasData)("masks find their way back too, where the whole picture is seen", async () => {
  const model = dataFile("models/yolov8n-seg_fp16.onnx");
  const masks = [];
  for (const resize of ["letterbox", "letterbox-top-left", "stretch"]) {
    const segmenter = await open(Segmenter, model, { resize, widenHalf: true });
    masks.push(
      (await segmenter.predict(dataFile("images/darknet_dog.jpg"), { classes: ["dog"] }))[0].detections[0]
        .mask,
    );
  }
  for (const mask of masks.slice(1)) {
    let shared = 0;
    for (let y = 0; y < 576; y++)
      for (let x = 0; x < 768; x++) shared += mask.contains(x, y) && masks[0].contains(x, y);
    expect(shared / (mask.pixelCount + masks[0].pixelCount - shared)).toBeGreaterThan(0.85);
  }
  expect((await rejection(open(Segmenter, model, { resize: "center-crop", widenHalf: true }))).code).toBe(
    "invalid-option",
  );
});

test("a file that does not say how its pixels are prepared is refused, with options that work", async () => {
  const { code, message } = await rejection(open(Classifier, bare));
  expect(code).toBe("model-ambiguous");
  expect(message).toMatch(
    /torchvision, `family: "imagenet"`.*Keras, `pixelRange.*Teachable Machine, `resize/,
  );
  expect((await rejection(open(Embedder, bare))).code).toBe("model-ambiguous");
  const embedder = await open(Embedder, bare, { colorOrder: "bgr" });
  expect([...(await embedder.predict(plainPicture([0, 120, 160])))[0].embedding]).toEqual(
    near([0.8, 0.6, 0]),
  );
});

describe("fusing", () => {
  const fuse = (options) =>
    fuseDetectClassify(tinyDetector(), bare, {
      ...placement,
      validate: false,
      applySoftmax: false,
      ...options,
    });

  test("refuses such a file too", async () => {
    expect(await rejection(fuse())).toMatchObject({
      name: "FusionError",
      message: expect.stringMatching(/torchvision, `normalization: "imagenet"`.*Keras.*Teachable Machine/),
    });
  });

  test.each([...VALUES, [{ classifier: { pixelRange: [0, 255] } }, COLOUR]])(
    "with %j gives %j",
    async (options, expected) => {
      const pipeline = await open(DetectClassify, await fuse(options));
      const [result] = await pipeline.predict(plainPicture(COLOUR, 32, 32));
      expect(byClass(result.detections[0].classification)).toEqual(near(expected));
    },
  );
});
