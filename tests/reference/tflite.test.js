// Every real .tflite file against Python.
import { load } from "saccade-vision";
import "saccade-vision/litert";
import { describe, expect, test } from "vitest";
import { dataFile, hasData, readJson, referenceFile } from "../support/env.js";
import { largestDifference, mean, pairBoxes } from "./differences.js";

const cases = await readJson(referenceFile("tflite/cases.json"));

// `score` holds for this `share` of the boxes.
const CLOSE = { box: 0.001, score: 1e-5, share: 1, unpaired: 0 };
const FLOAT_KERNELS = { ...CLOSE, box: 0.01 };
// This file quantises its activations as it runs, so rounding grows. In Python too, noise of 1e-6 on the input moves
// one score in twenty by up to 0.11, and single ones by 0.57.
const LIMITS = { "yolo26n-obb_int8.tflite": { box: 2, score: 0.15, share: 0.95, unpaired: 8 } };

async function predict(model, picture, engine) {
  const task = await load(dataFile(`models/${model}`), { engine });
  const [result] = await task.predict(dataFile(`images/${picture}`)).finally(() => task.dispose());
  return result;
}

const areaOf = (mask) => mask.data.reduce((sum, pixel) => sum + pixel);

const isQuantized = ({ model }) => !model.includes("fp16");
const onEngine = (engine) => (each) => ({ ...each, engine });
const exactCases = [
  ...cases.map(onEngine("litert")),
  ...cases.filter((each) => !isQuantized(each)).map(onEngine("builtin")),
];

describe.skipIf(!hasData)("real TFLite files", () => {
  test.each(exactCases)(
    "$model on $picture, on $engine",
    async ({ model, picture, engine, top, rows, keypoints, maskAreas }) => {
      const result = await predict(model, picture, engine);
      if (top) {
        const difference = largestDifference(
          result.probabilities.map(({ probability }) => probability),
          top.map(([, score]) => score),
        );
        expect(result.classId).toBe(top[0][0]);
        expect(difference).toBeLessThan(0.001);
        return;
      }
      const limits = LIMITS[model] ?? (engine === "builtin" ? FLOAT_KERNELS : CLOSE);
      const { pairs, unpaired } = pairBoxes(result, rows, limits.box);
      expect(pairs.length).toBeGreaterThan(0);
      expect(unpaired.length).toBeLessThanOrEqual(limits.unpaired);
      const close = pairs.filter(({ score }) => score <= limits.score);
      expect(close.length).toBeGreaterThanOrEqual(limits.share * pairs.length);
      for (const { index, detection } of pairs) {
        if (maskAreas) expect(areaOf(detection.mask)).toBe(maskAreas[index]);
        if (!keypoints) continue;
        const ours = detection.keypoints.flatMap(({ x, y, confidence }) => [x, y, confidence]);
        expect(largestDifference(ours, keypoints[index].flat())).toBeLessThanOrEqual(limits.box);
      }
    },
  );
});

// builtin rounds some values of every layer the other way, so only what is clearly there must be the same. This shows
// that the task reads its outputs right; layers.test.js and accuracy.node.test.js hold the numbers.
describe.skipIf(!hasData)("real quantised TFLite files on builtin", () => {
  const CLEAR_SCORE = 0.7;

  test.each(cases.filter(isQuantized))(
    "$model on $picture",
    async ({ model, picture, top, rows, keypoints, maskAreas }) => {
      const result = await predict(model, picture, "builtin");
      if (top) {
        expect(result.classId).toBe(top[0][0]);
        expect(Math.abs(result.confidence - top[0][1])).toBeLessThan(0.1);
        return;
      }
      const reach = Math.max(...result.origShape) / 25;
      const { pairs, unpaired } = pairBoxes(result, rows, reach);
      const clear = pairs.filter(({ index }) => rows[index][4] >= CLEAR_SCORE);
      expect(clear.length).toBeGreaterThan(0);
      expect(unpaired.filter((score) => score >= CLEAR_SCORE)).toEqual([]);
      expect(mean(clear.map(({ score }) => score))).toBeLessThan(0.1);
      for (const { index, detection } of clear) {
        if (maskAreas) expect(Math.abs(areaOf(detection.mask) / maskAreas[index] - 1)).toBeLessThan(0.1);
        if (!keypoints) continue;
        const distances = detection.keypoints.map(({ x, y }, i) =>
          largestDifference(keypoints[index][i], [x, y]),
        );
        expect(mean(distances)).toBeLessThan(reach);
      }
    },
  );
});
