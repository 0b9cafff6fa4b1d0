// The builtin engine against onnxruntime and LiteRT, on whole graphs and with no task around it.
import { describe, expect, test } from "vitest";
import { dataFile, hasData, projectFile, readBytes } from "../support/env.js";
import { loadCore, readCases } from "./engine/builds.js";
import { compareCases, faultOf, runCase } from "./engine/compare.js";

const core = await loadCore();

const TABLES = import.meta.glob("../../src/engine/import/*/*_operators.cpp", {
  query: "?raw",
  import: "default",
  eager: true,
});

/** The names in an importer's tables, so that a new operator cannot go untested. */
function claimedOperators(format) {
  const sources = Object.entries(TABLES).filter(([path]) => path.includes(`/${format}/`));
  const names = sources.flatMap(([, source]) => [...source.matchAll(/^ {4}\{(?:\w+, )?"(\w+)",/gm)]);
  expect(names.length).toBeGreaterThan(50);
  return names.map(([, name]) => name);
}

const reports = new Map();

async function reportOn(name) {
  if (!reports.has(name)) reports.set(name, compareCases(core, ...(await readCases(`engine/${name}`))));
  return reports.get(name);
}

/** The claimed operators that are in no case of these groups that came out right. */
async function unproven(format, groups) {
  const right = (await Promise.all(groups.map(reportOn))).flatMap((report) => report.right);
  const proven = new Set(right.flatMap(({ operators }) => operators));
  return claimedOperators(format).filter((name) => !proven.has(name));
}

// For each kind of random graph, the share that may be refused. The odd ones have what exporters seldom write.
const MAY_BE_REFUSED = { float: 0.05, quantized: 0.01, dynamic: 0.01, tails: 0.2, odd: 0.4 };

describe.each(["onnx", "tflite"])("random %s graphs", (format) => {
  const groups = Object.keys(MAY_BE_REFUSED).map((kind) => `${format}-${kind}`);

  test.each(Object.entries(MAY_BE_REFUSED))(
    "%s ones give the reference's outputs, or are refused",
    async (kind, most) => {
      const { right, faults, refusals } = await reportOn(`${format}-${kind}`);
      expect(faults).toEqual([]);
      expect(refusals.length / (refusals.length + right.length), refusals.join("\n")).toBeLessThan(most);
    },
  );

  test("cover every operator that the importer has", async () => {
    expect(await unproven(format, groups)).toEqual([]);
  });
});

describe("ONNX's own node tests", () => {
  test("give their outputs, or are refused", async () => {
    expect((await reportOn("onnx-nodes")).faults).toEqual([]);
  });

  test("have a case that runs for each of ONNX's operators that the importer has", async () => {
    const isMicrosofts = (name) => /^Q(Gemm|Linear(?!Conv|MatMul))/.test(name);
    // These run only together, and each test has one alone.
    const dynamic = ["ConvInteger", "DynamicQuantizeLinear", "MatMulInteger"];
    expect((await unproven("onnx", ["onnx-nodes"])).filter((name) => !isMicrosofts(name))).toEqual(dynamic);
  });
});

// Scores are at most 1, and the rest are pixels. These are a fifth of what the package promises.
const allowedInHead = () => (value) => (Math.abs(value) <= 1 ? 0.0002 : 0.02);

// Further down an end-to-end head's rows, scores are so close that rounding decides their order. With dynamic
// quantisation it may decide that of any, which leaves the scores themselves.
const SCORE = 4;
const scoresOf = (width) => (rows) => rows.filter((_, i) => i % width === SCORE);
const VIEWS = {
  "models/yolo26n_end2end_fp16.onnx": (rows, expected) =>
    rows.filter((_, i) => i < 5 * 6 || expected[i - (i % 6) + SCORE] >= 0.01),
  "models/yolo26n-obb_int8.tflite": scoresOf(7),
  "zoo/user_plate_yolo_int8.tflite": scoresOf(6),
  // One or two of the probabilities would make up all of the average error.
  "models/yolo26n-cls_int8.tflite": (probabilities) => probabilities.map(Math.log),
};

async function expectSameOutputs(file, blob, recorded) {
  const actual = runCase(core, await readBytes(file), blob, recorded);
  expect(actual).toBeInstanceOf(Array);
  // The zoo's outputs are of all kinds, and none mixes scores with pixels.
  const allowedFor = recorded.model.startsWith("zoo/") ? undefined : allowedInHead;
  const rules = { allowedFor, view: VIEWS[recorded.model] };
  expect(recorded.outputs.flatMap((output, i) => faultOf(actual[i], output, blob, rules) ?? [])).toEqual([]);
}

test("the default model gives onnxruntime's outputs", async () => {
  const [[recorded], blob] = await readCases("engine/default");
  await expectSameOutputs(projectFile(recorded.model), blob, recorded);
});

const [realCases, realBlob] = await readCases("engine/real");

describe.skipIf(!hasData)("real files", () => {
  test.each(realCases)("$title gives its own engine's outputs", (recorded) =>
    expectSameOutputs(dataFile(recorded.model), realBlob, recorded),
  );
});
