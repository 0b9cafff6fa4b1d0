// Files that ort-vision-sdk fused, and our own of the same models, give in DetectClassify what that package gets.
import { DetectClassify, fuseDetectClassify } from "saccade-vision";
import { describe, expect, test } from "vitest";
import { dataFile, hasData } from "../support/env.js";
import { EXACT, expectSameObjects, file, fuse, ROUNDED, reference } from "./fusion-cases.js";

async function run(model, picture) {
  const pipeline = await DetectClassify.create(model, { threads: 1 });
  const [result] = await pipeline.predict(file(picture), { topK: 3 });
  await pipeline.dispose();
  return result.detections.map(({ className, confidence, bbox, classification, mask }) => ({
    className,
    confidence,
    xyxy: bbox.asXyxy(),
    classes: classification.probabilities.map((each) => [each.className, each.probability]),
    mask,
  }));
}

describe.each(reference.cases)("$name", (each) => {
  const isHalf = each.name.includes("half");

  test("their file", async () => {
    expectSameObjects(await run(file(each.file), each.picture), each.expected, isHalf ? ROUNDED : EXACT);
  });

  test("our file", async () => {
    // Our files are letterboxed as their detector is alone, by OpenCV's rule and not Pillow's.
    const tolerance = isHalf || each.picture === "small.png" ? ROUNDED : EXACT;
    const fused = await fuse({ ...each, options: { ...each.options, validate: false } });
    expectSameObjects(await run(fused, each.picture), each.expected, tolerance);
  });
});

test("their three-stage file gives their masks", async () => {
  const found = await run(file("three-stage.onnx"), "shapes.png");
  expectSameObjects(found, reference.threeStage, EXACT);
  for (const [index, { mask }] of reference.threeStage.entries()) {
    expect([found[index].mask.height, found[index].mask.width]).toEqual([mask.length, mask[0].length]);
    expect([...found[index].mask.data]).toEqual(mask.flat());
  }
});

test.skipIf(!hasData)("YOLO11n with a quantised MobileNetV2 of batch 1 and opset 12", async () => {
  const { detector, classifier, picture, expected } = reference.real;
  const fused = await fuseDetectClassify(dataFile(detector), dataFile(classifier), {
    normalization: "imagenet",
    maxDetections: 6,
    validate: false,
  });
  const found = await run(fused, picture);
  expect(found.map(({ className }) => className).sort()).toEqual([
    "bus",
    "person",
    "person",
    "person",
    "person",
  ]);
  expect(found[0].xyxy).toEqual(expected[0].xyxy.map((edge) => expect.closeTo(edge, 1)));
  // Integer kernels differ between processors, so the classes are compared with their file's on this engine.
  expectSameObjects(found.slice(0, 1), await run(file("real.onnx"), picture), EXACT);
});
