// However a Node process is started, it waits for its calls, and then ends by itself and at once.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import sharp from "sharp";
import { afterAll, expect, test } from "vitest";
import { projectFile } from "../support/env.js";
import { DETECTOR_SIDECAR, tinyTfliteDetector } from "../support/tflite.js";
import { tinyDetector } from "../support/tiny-models.js";

const folder = mkdtempSync(join(tmpdir(), "saccade-"));
afterAll(() => rmSync(folder, { recursive: true }));

const PACKAGE = pathToFileURL(projectFile("dist/index.js"));

/** Valid as a module and as CommonJS. `options` go to the task. */
const app = (options, { dispose = false, picture = "white.png" } = {}) => `
  import("${PACKAGE}").then(async ({ Detector, loadImage }) => {
    const options = ${JSON.stringify({ engine: "builtin", threads: 2, ...options })};
    const task = await Detector.create(options.engine, options);
    const picture = await loadImage("${picture}", { worker: options.worker });
    let found;
    for await (const result of task.stream((async function* () { yield picture; })(), { track: true })) found = result.length;
    if (${dispose}) await task.dispose();
    const waiting = process.getActiveResourcesInfo().filter((kind) => kind === "Timeout");
    console.log(JSON.stringify({ found, waiting }));
  })`;

const white = sharp({ create: { width: 1, height: 1, channels: 3, background: "white" } });
const files = {
  builtin: tinyDetector(),
  onnxruntime: tinyDetector(),
  litert: tinyTfliteDetector(),
  "litert.json": JSON.stringify(DETECTOR_SIDECAR),
  "white.png": await white.png().toBuffer(),
  "white.webp": await white.webp().toBuffer(),
};
for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);

/** Resolves to what the process wrote to stderr. */
async function expectToFinish(script, flags = [], env = {}) {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [...flags, "--eval", script], {
    cwd: folder,
    env: { ...process.env, ...env },
  });
  expect(JSON.parse(stdout)).toEqual({ found: 1, waiting: [] });
  return stderr;
}

const cases = ["builtin", "onnxruntime", "litert"].flatMap((engine) => [
  { engine, worker: true, dispose: true },
  { engine, worker: true, dispose: false },
  { engine, worker: false, dispose: false },
]);

test.for(cases)("on $engine (worker: $worker, disposed: $dispose)", async ({ dispose, ...options }) => {
  expect(await expectToFinish(app(options, { dispose }))).toBe("");
});

test("after sharp has decoded a picture in the worker", async () => {
  expect(await expectToFinish(app({}, { picture: "white.webp" }))).toBe("");
});

test.for([true, false])("with a flag that no thread may inherit (worker: %s)", async (worker) => {
  const script = app({ engine: "onnxruntime", worker });
  expect(await expectToFinish(script, ["--input-type=module"])).toBe("");
  expect(await expectToFinish(script, [], { NODE_OPTIONS: "--input-type=module" })).toBe("");
});

test("with flags that only a process can have", async () => {
  const flags = ["--max-old-space-size=512", "--title=app"];
  expect(await expectToFinish(app({}), flags, { NODE_OPTIONS: flags.join(" ") })).toBe("");
});

test("under the inspector", async () => {
  const stderr = await expectToFinish(app({}), ["--inspect=127.0.0.1:0"]);
  expect(stderr.match(/Debugger listening/g)).toHaveLength(1);
});

test("without the permission to start workers", async () => {
  const flag = ["--permission", "--experimental-permission"].find((name) =>
    process.allowedNodeEnvironmentFlags.has(name),
  );
  await expectToFinish(app({}), [flag, "--allow-fs-read=*"]);
});

test.for([true, false])("from the app's own worker thread (worker: %s)", async (worker) => {
  const script = `new worker_threads.Worker(${JSON.stringify(app({ worker }))}, { eval: true, workerData: {} })`;
  expect(await expectToFinish(script)).toBe("");
});
