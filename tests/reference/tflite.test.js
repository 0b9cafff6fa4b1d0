// Every real .tflite file against Python.
import { load } from "saccade-vision";
import "saccade-vision/litert";
import { describe, expect, test } from "vitest";
import { dataFile, hasData, readJson, referenceFile } from "../support/env.js";
import { largestDifference, pairBoxes } from "./differences.js";

const cases = await readJson(referenceFile("tflite/cases.json"));

// `score` holds for this `share` of the boxes.
const CLOSE = { box: 0.001, score: 1e-5, share: 1, unpaired: 0 };
// This file quantises its activations as it runs, so rounding grows. In Python too, noise of 1e-6 on the input moves
// one score in twenty by up to 0.11, and single ones by 0.57.
const LIMITS = { "yolo26n-obb_int8.tflite": { box: 2, score: 0.15, share: 0.95, unpaired: 8 } };

describe.skipIf(!hasData)("real TFLite files", () => {
  test.each(cases)("$model on $picture", async ({ model, picture, top, rows, keypoints, maskAreas }) => {
    const task = await load(dataFile(`models/${model}`));
    const [result] = await task.predict(dataFile(`images/${picture}`)).finally(() => task.dispose());
    if (top) {
      const difference = largestDifference(
        result.probabilities.map(({ probability }) => probability),
        top.map(([, score]) => score),
      );
      expect(result.classId).toBe(top[0][0]);
      expect(difference).toBeLessThan(0.001);
      return;
    }
    const limits = LIMITS[model] ?? CLOSE;
    const { pairs, unpaired } = pairBoxes(result, rows, limits.box);
    expect(pairs.length).toBeGreaterThan(0);
    expect(unpaired.length).toBeLessThanOrEqual(limits.unpaired);
    const close = pairs.filter(({ score }) => score <= limits.score);
    expect(close.length).toBeGreaterThanOrEqual(limits.share * pairs.length);
    for (const { index, detection } of pairs) {
      if (maskAreas) expect(detection.mask.data.reduce((sum, pixel) => sum + pixel)).toBe(maskAreas[index]);
      if (!keypoints) continue;
      const ours = detection.keypoints.flatMap(({ x, y, confidence }) => [x, y, confidence]);
      expect(largestDifference(ours, keypoints[index].flat())).toBeLessThanOrEqual(limits.box);
    }
  });
});
