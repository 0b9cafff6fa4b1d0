// The builtin engine computes boxes only where a score passes. A threshold of 0 turns that off.
import { load } from "saccade-vision";
import { expect, test } from "vitest";
import { dataFile, hasData, placement } from "../support/env.js";

const crowd = () => dataFile("images/coco_000000001000_tennis_group.jpg");

test
  .skipIf(!hasData)
  .each([
    "yolo11n.onnx",
    "yolov8n-seg_fp16.onnx",
    "yolo26n_end2end_fp16.onnx",
    "yolo11n_256_full_int8.tflite",
    "yolov8n-pose_320_uint8in.tflite",
  ])("skipping empty anchors changes no detection of %s", async (name) => {
  const task = await load(dataFile(`models/${name}`), {
    ...placement,
    engine: "builtin",
    widenHalf: true,
    threads: 1,
  });
  const { layers } = await task.profile(crowd());
  expect(layers.filter(({ kernel }) => kernel.includes("gated")).length).toBeGreaterThanOrEqual(9);
  const [plain] = await task.predict(crowd(), { confThreshold: 0 });
  for (const confThreshold of [0.7, 0.25, 0.001]) {
    const [gated] = await task.predict(crowd(), { confThreshold });
    const expected = plain.detections.filter(({ confidence }) => confidence > confThreshold);
    expect(expected.length).toBeGreaterThan(0);
    expect(gated.detections.map(({ confidence }) => confidence)).toEqual(
      expected.map(({ confidence }) => confidence),
    );
    for (const [i, { bbox }] of expected.entries()) {
      expect(gated.detections[i].bbox.asXyxy()).toEqual(bbox.asXyxy().map((edge) => expect.closeTo(edge, 2)));
    }
  }
  await task.dispose();
});
