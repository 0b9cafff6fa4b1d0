// Each layer of the real quantised files, from the reference's own activations. Whole files cannot show a kernel
// right, since each layer's rounding feeds the next.
import { expect, test } from "vitest";
import { hasData, readJson, referenceFile } from "../support/env.js";
import { loadCore, readCases } from "./engine/builds.js";
import { compareCases } from "./engine/compare.js";

const core = await loadCore();
const files = await readJson(referenceFile("layers/files.json"));

test.skipIf(!hasData)("the test data has quantised files of both formats", () => {
  expect(new Set(files.map((file) => file.split(".").at(-1)))).toEqual(new Set(["onnx", "tflite"]));
});

test.each(files)(
  "each layer of %s is within one quantisation step, or rounds dynamically as finely as the reference",
  async (file) => {
    const { right, faults, refusals } = compareCases(core, ...(await readCases(`layers/${file}`)));
    expect([...faults, ...refusals]).toEqual([]);
    expect(right.length).toBeGreaterThan(2);
  },
);
