import { execFile } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { loadImage } from "saccade-vision";
import { afterAll, expect, test } from "vitest";
import { doublingRestorer } from "../support/doubling-restorer.js";
import { projectFile, samplePicture } from "../support/env.js";
import { painted, pngOf } from "../support/transparency.js";

const folder = mkdtempSync(join(tmpdir(), "saccade-annotate-"));
afterAll(() => rmSync(folder, { recursive: true }));

const predict = (cli, ...args) =>
  promisify(execFile)(process.execPath, [cli, "predict", ...args], { cwd: folder });

test("--out draws on copies, and overwrites neither an input nor another output", async () => {
  const inputs = ["a/photo.jpg", "b/photo.jpg", "b/photo-2.jpg"];
  for (const name of ["a", "b"]) mkdirSync(join(folder, name));
  for (const input of inputs) copyFileSync(samplePicture, join(folder, input));
  symlinkSync("b", join(folder, "link"));

  const entries = JSON.parse(
    (await predict(projectFile("dist/cli.js"), ...inputs, "--out", "link", "--json")).stdout,
  );
  expect(entries.map(({ output }) => output)).toEqual([
    "link/photo-3.jpg",
    "link/photo-4.jpg",
    "link/photo-2-2.jpg",
  ]);
  for (const input of inputs)
    expect(readFileSync(join(folder, input)).equals(readFileSync(samplePicture))).toBe(true);

  const [before, after] = await Promise.all(
    [samplePicture, join(folder, entries[0].output)].map((file) => loadImage(file)),
  );
  function change(x, y) {
    const at = (Math.floor(y) * before.width + Math.floor(x)) * 4;
    return Math.max(
      ...[0, 1, 2].map((channel) => Math.abs(after.data[at + channel] - before.data[at + channel])),
    );
  }
  const { x1, y1, x2, y2 } = entries[0].detections[0].bbox;
  expect([after.width, after.height]).toEqual([before.width, before.height]);
  expect(change(x1, (y1 + y2) / 2)).toBeGreaterThan(40);
  expect(change((x1 + x2) / 2, (y1 + y2) / 2)).toBeLessThan(25);
});

test("without the optional canvas, --out says what to install", async () => {
  for (const name of ["dist", "package.json", "models/codes.onnx"])
    cpSync(projectFile(name), join(folder, "bare", name), { recursive: true });
  await expect(predict("bare/dist/cli.js", samplePicture, "--out", "out")).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining("npm install @napi-rs/canvas"),
  });
});

test("--out keeps a restored picture's transparency", async () => {
  await writeFile(join(folder, "double.onnx"), doublingRestorer());
  await writeFile(join(folder, "glass.png"), (await pngOf(painted(8, 8, () => [200, 0, 0, 128]))).stream());
  const { stdout } = await predict(
    projectFile("dist/cli.js"),
    "glass.png",
    "-m",
    "double.onnx",
    "-o",
    "big",
    "--json",
  );
  const { data } = await loadImage(join(folder, JSON.parse(stdout)[0].output));
  expect([...data.subarray(0, 3)]).toEqual([227, 127, 127].map((byte) => expect.closeTo(byte, -0.5)));
  const colours = await loadImage(join(folder, JSON.parse(stdout)[0].output), { alpha: "ignore" });
  expect(colours.data[1]).toBe(0);
});
