// A Node process ends by itself, and at once: nothing of the package's is left in its event loop.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { projectFile } from "../support/env.js";
import { DETECTOR_SIDECAR, tinyTfliteDetector } from "../support/tflite.js";
import { tinyDetector } from "../support/tiny-models.js";

const folder = mkdtempSync(join(tmpdir(), "saccade-"));
afterAll(() => rmSync(folder, { recursive: true }));

const files = {
  builtin: tinyDetector(),
  onnxruntime: tinyDetector(),
  litert: tinyTfliteDetector(),
  "litert.json": JSON.stringify(DETECTOR_SIDECAR),
  "app.mjs": `
    import { Detector, loadImage } from "${pathToFileURL(projectFile("dist/index.js"))}";
    const [engine, ending] = process.argv.slice(2);
    const task = await Detector.create(engine, { engine, threads: 2 });
    const picture = await loadImage({ data: new Uint8Array(3).fill(255), width: 1, height: 1 });
    let found;
    for await (const result of task.stream((async function* () { yield picture; })(), { track: true })) found = result.length;
    if (ending === "disposed") await task.dispose();
    const waiting = process.getActiveResourcesInfo().filter((kind) => kind === "Timeout");
    console.log(JSON.stringify({ found, waiting }));`,
};
for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);

const cases = ["builtin", "onnxruntime", "litert"].flatMap((engine) => [
  [engine, "disposed"],
  [engine, "left as it is"],
]);

test.for(cases)("with a task on %s that is %s", async (args) => {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ["app.mjs", ...args], {
    cwd: folder,
  });
  expect({ ...JSON.parse(stdout), stderr }).toEqual({ found: 1, waiting: [], stderr: "" });
});
