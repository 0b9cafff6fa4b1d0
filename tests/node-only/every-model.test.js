// Every real model file is read rightly or refused, with no options, with each family, and with each way out that an
// error offers.
import { readdirSync, readFileSync } from "node:fs";
import { load, ModelLoadError } from "saccade-vision";
import { describe, expect, test } from "vitest";
import { iou } from "../support/boxes.js";
import { dataFile, hasData } from "../support/env.js";
import { withMetadata } from "../support/onnx.js";
import { REAL_MODELS } from "../support/real-models.js";

const OPTIONS = { worker: false, threads: 1, widenHalf: true };

async function attempt(model, options, use = () => ({})) {
  let task;
  try {
    task = await load(model, { ...OPTIONS, ...options });
  } catch (error) {
    expect(error, error.message).toBeInstanceOf(ModelLoadError);
    return { refusal: error.message };
  }
  try {
    return { family: task.family, task: task.task, ...(await use(task)) };
  } finally {
    await task.dispose();
  }
}

async function everyFamily() {
  const { refusal } = await attempt(dataFile("zoo/yunet_s_640.onnx"), { family: "?" });
  return refusal.split("known ones")[1].match(/(?<=")[\w-]+(?=")/g);
}

const KEYS = "author description task names imgsz stride args end2end kpt_shape kpt_names channels".split(
  " ",
);

function withoutMetadata(file) {
  const bytes = readFileSync(dataFile(file));
  if (file.endsWith(".onnx")) return withMetadata(bytes, Object.fromEntries(KEYS.map((key) => [key, ""])));
  const zipEnd = bytes.lastIndexOf("PK\x05\x06");
  return zipEnd > bytes.length - 100 ? bytes.subarray(0, zipEnd) : bytes;
}

/** bus.jpg shows a bus, which is COCO's class 5, and people, the tallest of them on the left. */
async function seesTheStreet(task) {
  const [result] = await task.predict(dataFile("images/bus.jpg"));
  const sees = (id, box) =>
    result.detections.some(({ classId, bbox }) => classId === id && iou(bbox.asXyxy(), box) > 0.7);
  expect(sees(0, [50, 398, 245, 903])).toBe(true);
  if (task.task !== "pose") expect(sees(5, [15, 230, 800, 750])).toBe(true);
  expect(result.length).toBeLessThan(10);
}

describe.skipIf(!hasData)("real model files", () => {
  test("are all listed here", () => {
    const found = ["baseline", "models", "zoo"].flatMap((folder) =>
      readdirSync(dataFile(folder))
        .filter((name) => /\.(onnx|tflite|ort)$/.test(name))
        .map((name) => `${folder}/${name}`),
    );
    expect(found.sort()).toEqual(Object.keys(REAL_MODELS).sort());
  });

  test.each(Object.entries(REAL_MODELS))("%s", async (file, { family, task, refusal, isClassifier }) => {
    const isCoco = !file.startsWith("zoo") && !isClassifier && task !== "obb";
    const asPublished = await attempt(dataFile(file), {}, isCoco ? seesTheStreet : undefined);
    if (refusal) {
      expect(asPublished.refusal).toMatch(refusal);
      expect(asPublished.refusal).not.toMatch(isClassifier ? /sidecar/ : /`family`|`task`|Use [A-Z]|sidecar/);
    } else expect(asPublished).toEqual({ family, task });
    // Which pixels a classifier wants, only its user can know.
    if (isClassifier) return;

    const bare = new Blob([withoutMetadata(file)]);
    if (family) expect(await attempt(bare, {}, isCoco ? seesTheStreet : undefined)).toEqual({ family, task });
    for (const named of await everyFamily()) {
      if (named !== family) expect(await attempt(bare, { family: named }), named).toHaveProperty("refusal");
    }
  });

  test.each([
    ["models/mobilenet_v2_qdq.onnx", { family: "imagenet" }, "images/coco_000000000285_bear.jpg", 294],
    ["models/mobilenet_v1_0.25_128_quant.tflite", {}, "images/coco_000000000285_bear.jpg", 295],
    ["models/mobilenet_v1_0.25_128_quant.tflite", { pixelRange: [-1, 1] }, "images/coral_parrot.jpg", 89],
  ])("%s with %j names what %s shows", async (file, options, photo, classId) => {
    const classify = async (task) => ({ classId: (await task.predict(dataFile(photo)))[0].classId });
    expect(await attempt(dataFile(file), options, classify)).toMatchObject({ classId });
  });

  test("a way out that an 8-bit input contradicts is refused", async () => {
    const file = dataFile("zoo/edge_impulse_mask_cls.tflite");
    for (const pixelRange of [
      [-1, 1],
      [0, 255],
    ])
      expect((await attempt(file, { pixelRange })).refusal).toMatch(/holds values from 0 to 1/);
    expect(await attempt(file, { pixelRange: [0, 1] })).toEqual({ family: "custom", task: "classify" });
  });
});
