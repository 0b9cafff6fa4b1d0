import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspectModel } from "saccade-vision";
import { afterAll, expect, test } from "vitest";
import { colourClassifier } from "../support/colour-classifier.js";
import { defaultModel, projectFile, samplePicture } from "../support/env.js";

const cwd = mkdtempSync(join(tmpdir(), "fuse-"));
afterAll(() => rmSync(cwd, { recursive: true }));
writeFileSync(join(cwd, "colours.onnx"), colourClassifier());
writeFileSync(join(cwd, "broken.onnx"), colourClassifier({ pool: "Unheard" }));
writeFileSync(join(cwd, "names.txt"), "rot\ngrün\nblau\n");

const saccade = (...args) =>
  spawnSync(process.execPath, [projectFile("dist/cli.js"), ...args], { cwd, encoding: "utf8" });

test("writes a file with the given options, which `saccade predict` runs", async () => {
  const flags =
    "--max-detections dynamic --conf 0.3 --mean 0,0,0 --crop-source original --classifier-labels names.txt";
  expect(
    saccade("fuse", defaultModel, "colours.onnx", "-o", "out/fused.onnx", ...flags.split(" ")),
  ).toMatchObject({ status: 0, stderr: "" });
  expect((await inspectModel(join(cwd, "out/fused.onnx"))).metadata).toMatchObject({
    "ovs.max_detections": "dynamic",
    "ovs.conf_threshold": "0.3",
    "ovs.crop_source": "original",
    "ovs.classifier_normalization": "custom",
  });
  expect(saccade("predict", "-m", "out/fused.onnx", samplePicture).stdout).toMatch(
    /qr_code.*(rot|grün|blau)/,
  );
});

test.each(["broken.onnx", "missing.onnx"])("writes nothing for %s", (classifier) => {
  const { status, stderr } = saccade("fuse", defaultModel, classifier, "--out", "never.onnx");
  expect(status).toBe(1);
  expect(stderr).toMatch(/classifier/);
  expect(existsSync(join(cwd, "never.onnx"))).toBe(false);
});

test.each([[[]], [["--out", "./colours.onnx"]], [["--out", "x.onnx", "--conf", "7"]]])(
  "calls %j wrong usage",
  (flags) => {
    expect(saccade("fuse", defaultModel, "colours.onnx", ...flags).status).toBe(2);
  },
);
