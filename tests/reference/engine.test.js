// The builtin engine against onnxruntime, on whole graphs and with no task around it. engine/ links the objects that
// ship into modules for this test, which `npm run test:reference` builds.
import { describe, expect, test } from "vitest";
import createModule from "../../build/wasm/tests/reference/engine/engine-plain.mjs";
import {
  dataFile,
  defaultModel,
  hasData,
  inBrowser,
  projectFile,
  readBytes,
  readJson,
  referenceFile,
} from "../support/env.js";

// Node 20 has no relaxed SIMD.
const builds = inBrowser ? ["plain", "relaxed"] : ["plain"];

const SHARED_MODELS = [
  "yolo11n",
  "yolo11n_fp16",
  "yolo11n_dynamic",
  "yolov8n",
  "yolov8n-seg_fp16",
  "yolov5n",
  "yolox_nano",
];

/** The names in the importer's tables, so that a new operator cannot go untested. */
async function claimedOperators() {
  const names = [];
  for (const table of ["image", "math", "shape"]) {
    const source = await readBytes(projectFile(`src/engine/import/${table}_operators.cpp`));
    const rows = new TextDecoder().decode(source).matchAll(/^ {4}\{"(\w+)",/gm);
    names.push(...Array.from(rows, ([, name]) => name));
  }
  return names.sort();
}

async function loadCore(build) {
  const module = await WebAssembly.compile(
    await readBytes(projectFile(`build/wasm/tests/reference/engine/engine-${build}.wasm`)),
  );
  return createModule({
    wasmMemory: new WebAssembly.Memory({ initial: 64, maximum: 32768 }),
    instantiateWasm: (imports, done) => WebAssembly.instantiate(module, imports).then(done),
  });
}

const floatsAt = (blob, { range }) => new Float32Array(blob.slice(...range).buffer);

/** The largest difference, in units of what is allowed for each expected value. NaN if there is one. */
const worstError = (actual, expected, allowed) =>
  expected.reduce((worst, value, i) => Math.max(worst, Math.abs(actual[i] - value) / allowed(value)), 0);

// Scores are at most 1, and the rest are pixels. These are a fifth of what the package promises.
const allowedInHead = (value) => (Math.abs(value) <= 1 ? 0.0002 : 0.02);

describe.each(builds)("the %s build", (build) => {
  const loading = loadCore(build);

  async function runReal(name, model) {
    const { input, outputs } = await readJson(referenceFile(`engine/${name}.json`));
    const blob = await readBytes(referenceFile(`engine/${name}.bin`));
    const actual = (await loading).runNetwork(await readBytes(model), input.dims, floatsAt(blob, input));
    expect(actual.map(({ dims }) => dims)).toEqual(outputs.map(({ dims }) => dims));
    return outputs.map((output, i) => [actual[i].data, floatsAt(blob, output)]);
  }

  async function expectSameOutputs(name, model) {
    for (const [actual, expected] of await runReal(name, model)) {
      expect(worstError(actual, expected, allowedInHead)).toBeLessThan(1);
    }
  }

  async function compareOrRefuse(name) {
    const core = await loading;
    const cases = await readJson(referenceFile(`engine/${name}.json`));
    const blob = await readBytes(referenceFile(`engine/${name}.bin`));
    const operatorsRun = new Set();
    const refusals = [];
    for (const { seed, model, operators, input, outputs } of cases) {
      const actual = core.runNetwork(blob.subarray(...model), input.dims, floatsAt(blob, input));
      if (typeof actual === "string") {
        refusals.push(actual);
        continue;
      }
      for (const operator of operators) operatorsRun.add(operator);
      for (const [i, output] of outputs.entries()) {
        const expected = floatsAt(blob, output);
        const scale = expected.reduce((largest, value) => Math.max(largest, Math.abs(value)), 1);
        expect.soft(actual[i].dims, `seed ${seed}: ${operators}`).toEqual(output.dims);
        expect
          .soft(
            worstError(actual[i].data, expected, () => 1e-4 * scale),
            `seed ${seed}: ${operators}`,
          )
          .toBeLessThan(1);
      }
    }
    return { operatorsRun, refusals, refused: refusals.length / cases.length };
  }

  test("gives onnxruntime's outputs for random graphs, or refuses them", async () => {
    const { operatorsRun, refusals, refused } = await compareOrRefuse("random");
    expect([...operatorsRun].sort()).toEqual(await claimedOperators());
    expect(refused, refusals.join("\n")).toBeLessThan(0.2);
  });

  test("does the same for attributes, inputs and types that exporters seldom write", async () => {
    const { refused } = await compareOrRefuse("odd");
    expect(refused).toBeGreaterThan(0.2);
    expect(refused).toBeLessThan(0.8);
  });

  test("gives onnxruntime's outputs for the default model", () => expectSameOutputs("codes", defaultModel));

  test.skipIf(!hasData).each(SHARED_MODELS)("gives onnxruntime's outputs for %s", (name) =>
    expectSameOutputs(name, dataFile(`models/${name}.onnx`)),
  );

  test.skipIf(!hasData)("gives onnxruntime's rows for an end-to-end head", async () => {
    const name = "yolo26n_end2end_fp16";
    const [[actual, expected]] = await runReal(name, dataFile(`models/${name}.onnx`));
    // Further down, scores are so close that rounding decides their order.
    const passing = expected.findIndex((score, i) => i % 6 === 4 && score < 0.01) - 4;
    expect(passing).toBeGreaterThan(5 * 6);
    expect(worstError(actual, expected.subarray(0, passing), allowedInHead)).toBeLessThan(1);
  });
});
