import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { defaultModel, projectFile } from "../support/env.js";
import { FLOAT32, INT64, input, node, onnxModel, output } from "../support/onnx.js";
import { colourMeans, colourMeansWithScatter } from "../support/tflite.js";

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

function file(model) {
  const folder = mkdtempSync(join(tmpdir(), "saccade-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "model"), model);
  return join(folder, "model");
}

test("saccade bench says why an engine cannot run the model, and times the others", () => {
  const { status, stdout, stderr } = bench(file(colourMeansWithScatter()), "--family=imagenet");
  expect(status).toBe(0);
  expect(stderr).toMatch(/^builtin: .*builtin engine cannot/);
  expect(stdout).toMatch(/^litert /m);
});

test("saccade bench times a file that is no task as a Network", () => {
  const { status, stdout, stderr } = bench(
    file(colourMeans({ type: "uint8", input: { scale: 1, zeroPoint: 0 } })),
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/run, ms\nbuiltin .*\nlitert /);
});

test("saccade bench asks for open sizes, and takes them in either way", () => {
  const model = file(
    onnxModel([
      node("Cast", ["gain"], "wide", { to: FLOAT32 }),
      node("Mul", ["x", "wide"], "y"),
      input("x", ["n", 3, "h", "w"]),
      input("gain", [1], INT64),
      output("y", ["n", 3, "h", "w"]),
    ]),
  );
  expect(bench(model)).toMatchObject({ status: 2, stderr: expect.stringContaining("--shape x=1x3xNxN") });
  expect(bench(model, "--shape=z=1")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("x, gain"),
  });
  for (const flag of ["--shape=x=2x3x8x4", "--input-size=4x8"])
    expect(JSON.parse(bench(model, flag, "--engine=builtin", "--json").stdout)).toMatchObject([
      { engine: "builtin" },
    ]);
});

test("saccade bench fails on a missing model and on a wrong count", () => {
  expect(bench("missing.onnx").status).toBe(1);
  expect(bench(defaultModel, "--runs=0").status).toBe(2);
});
