// Real exports of seeded models, which scripts/libreyolo/check-exports.mjs makes. Without them this is skipped.
import { describe, expect, test } from "vitest";
import { inBrowser, readJson, referenceFile } from "../support/env.js";
import { largestDifference } from "./differences.js";
import { differencesFrom, expectWithin, predictCase, rgbOf } from "./libreyolo-cases.js";

const FOLDER = "libreyolo_exports";
const cases = await readJson(referenceFile(`${FOLDER}/cases.json`)).catch(() => []);

const LIMITS = { box: 0.001, value: 1e-5, grey: 1, pixels: 0.001 };

describe.skipIf(cases.length === 0)("real LibreYOLO exports", () => {
  test.each(cases)("$model on $picture", async (expected) => {
    const differences = differencesFrom(expected, await predictCase(FOLDER, expected));
    expectWithin(differences, LIMITS);
  });

  test("a fixed canvas restores a larger picture in tiles much as a dynamic model does in one pass", async () => {
    const whole = cases.findLast(({ model }) => model === "realesrgan-restore.onnx");
    const tiled = await predictCase(FOLDER, { ...whole, model: "realesrgan-restore.tflite" });
    expect(largestDifference(rgbOf(tiled), whole.values)).toBeLessThanOrEqual(1);
  });

  test.skipIf(inBrowser)("are the ones that the family table says this script checks", async () => {
    const script = "../../scripts/models-matrix.mjs";
    const rows = (await import(/* @vite-ignore */ script)).familyRows();
    const claimed = rows.flatMap((row) =>
      ["onnx", "tflite"]
        .filter((format) => row[format].checkedBy === "script")
        .map((format) => `${row.family}-${row.task}.${format}`),
    );
    expect(new Set(claimed)).toEqual(new Set(cases.map(({ model }) => model.replace(/\.(int8|nms)/, ""))));
  });
});
