import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { dataFile, defaultModel, hasData, projectFile } from "../support/env.js";

const bench = (...args) =>
  spawnSync(process.execPath, [projectFile("dist/cli.js"), "bench", "--runs=1", "--threads=1", ...args], {
    encoding: "utf8",
  });

test("saccade bench times both engines, and the builtin engine's layers", () => {
  const { status, stdout } = bench(defaultModel, "--json");
  const timings = JSON.parse(stdout);
  expect(status).toBe(0);
  expect(timings.map(({ engine }) => engine)).toEqual(["builtin", "onnxruntime"]);
  for (const { predictMs, inferenceMs } of timings) expect(predictMs).toBeGreaterThan(inferenceMs);
  expect(timings[0].profile.layers.filter(({ flops }) => flops > 0).length).toBeGreaterThan(10);
  expect(timings[0].profile.peakGflops).toBeGreaterThan(0);
});

test("saccade bench prints tables for the engine that is named", () => {
  const { stdout } = bench(defaultModel, "--engine=builtin");
  expect(stdout).toMatch(/^builtin +1 +\d+ +[\d.]+ ±/m);
  expect(stdout).toMatch(/winograd 3x3/);
  expect(stdout).not.toMatch(/onnxruntime/);
});

test.skipIf(!hasData)("saccade bench says why an engine cannot run the model, and times the others", () => {
  const { status, stdout, stderr } = bench(dataFile("models/mobilenet_v2_qdq.onnx"), "--family=imagenet");
  expect(status).toBe(0);
  expect(stderr).toMatch(/^builtin: .*quantised/);
  expect(stdout).toMatch(/^onnxruntime /m);
});

test("saccade bench fails on a missing model and on a wrong count", () => {
  expect(bench("missing.onnx").status).toBe(1);
  expect(bench(defaultModel, "--runs=0").status).toBe(2);
});
