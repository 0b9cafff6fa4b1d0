// Real models on real JPEG files, against what Ultralytics found with OpenCV's decoder.
import { hasFloat16Array, load } from "saccade-vision";
import { describe, expect, test } from "vitest";
import { deviation, expectWithin } from "../support/deviation.js";
import { dataFile, hasData, placement, readJson } from "../support/env.js";

const FLOAT32 = { pixels: 0.1, score: 0.001 };
// Python rounds values to half where a widened graph does not. These pixels are the model input's.
const FLOAT16 = { pixels: 2, score: 0.02 };
const MODELS = [
  "yolo11n",
  "yolov8n",
  "yolo11n_dynamic",
  "yolo11n_320_nms",
  "yolo11n_fp16",
  "yolov8n-seg_fp16",
  "yolo26n_end2end_fp16",
];
const FEW_PHOTOS = ["bus.jpg", "coco_000000000785_skier.jpg"];

async function compare(name, options, everyPhoto) {
  const { images } = await readJson(dataFile(`expected/${name}.json`));
  const task = await load(dataFile(`models/${name}.onnx`), { ...placement, ...options });
  try {
    for (const photo of everyPhoto ? Object.keys(images) : FEW_PHOTOS) {
      const [result] = await task.predict(dataFile(`images/${photo}`));
      const expected = images[photo].map((row) => ({ box: row.slice(0, 4), score: row[4], id: row[5] }));
      const worst = deviation(result, expected, 0.25);
      const isHalf = name.endsWith("fp16");
      if (isHalf) worst.pixels *= task.inputSize[0] / Math.max(...result.origShape);
      expectWithin(worst, isHalf ? FLOAT16 : FLOAT32, photo);
    }
    return task.session;
  } finally {
    await task.dispose();
  }
}

describe.skipIf(!hasData).each(MODELS)("%s", (name) => {
  const everyPhoto = placement.worker !== false;
  const widenHalf = name.endsWith("fp16");

  test("by default", async () => {
    const { engine } = await compare(name, { widenHalf }, everyPhoto);
    expect(engine).toBe("builtin");
  });

  test("on onnxruntime", () =>
    compare(name, { widenHalf, engine: "onnxruntime" }, everyPhoto && name === "yolo11n"));

  if (!widenHalf) return;
  test.runIf(hasFloat16Array()).each(["auto", "onnxruntime"])(
    "in float16, with the engine %s",
    async (engine) => {
      const { inputDtype } = await compare(name, { engine }, false);
      expect(inputDtype).toBe("float16");
    },
  );
});
