// Serves apps, and drives them in Chromium.
import { spawn } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { root } from "../../../scripts/toolchain/shell.mjs";
import { launchChromium, listen, SOFTWARE_WEBGPU } from "../../support/chromium.js";
import { defaultModel, samplePicture } from "../../support/env.js";
import { expectSampleObjects } from "../../support/sample.js";
import { COLOUR_SIDECAR, colourMeans } from "../../support/tflite.js";
import { project, scratch, userEnvironment } from "./workspace.js";

export const ENGINES = ["builtin", "onnxruntime"];
export const patiently = { timeout: 90_000 };

const { objects } = JSON.parse(readFileSync(join(root, "models/sample.json"), "utf8"));
export const sampleCount = objects.length;

/** The result has the sample's objects, at the places where they were drawn. */
export function expectSample({ error, result }) {
  expect(error).toBeUndefined();
  expectSampleObjects(result.detections);
}

/** Serves a handler until the test ends, and gives its origin. */
export async function serve(handler) {
  const server = await listen(handler);
  onTestFinished(() => server.close());
  return server.origin;
}

/** Starts a server script in the project. Resolves once it prints its address. */
export function startServer(script, args, cwd = project) {
  const child = spawn(process.execPath, [script, ...args], { cwd, env: userEnvironment({ NO_COLOR: "1" }) });
  let printed = "";
  return new Promise((resolve, reject) => {
    const read = (chunk) => {
      printed += chunk;
      const [origin] = /http:\/\/127\.0\.0\.1:\d+/.exec(printed) ?? [];
      if (origin) resolve({ origin, close: () => child.kill() });
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("exit", () => reject(new Error(printed)));
  });
}

/** The size of each file under a folder, by name. */
export function filesIn(folder) {
  const entries = readdirSync(folder, { recursive: true }).map((name) => [
    name,
    statSync(join(folder, name)),
  ]);
  return Object.fromEntries(
    entries.filter(([, stats]) => stats.isFile()).map(([name, { size }]) => [name, size]),
  );
}

/** A build that imports only the main entry and `draw` carries nothing else, and fits any host. */
export function expectLean(folder) {
  const files = filesIn(folder);
  expect(Object.keys(files).filter((name) => name.endsWith(".wasm"))).toHaveLength(5);
  expect(
    Object.keys(files).filter((name) => /jsep|asyncify|webgpu|litert|skia|\.(onnx|jpg|node)$/.test(name)),
  ).toEqual([]);
  expect(Math.max(...Object.values(files))).toBeLessThan(25 * 2 ** 20);
}

/** Gives a file's tests one Chromium, whose camera films the sample, and returns a function that opens a page in it. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    const film = scratch("camera.mjpeg");
    mkdirSync(scratch(""), { recursive: true });
    copyFileSync(samplePicture, film);
    const camera = [
      "--use-fake-device-for-media-stream",
      "--use-fake-ui-for-media-stream",
      `--use-file-for-fake-video-capture=${film}`,
    ];
    browser = await launchChromium([...camera, ...SOFTWARE_WEBGPU]);
  });
  afterAll(() => browser?.close());

  return async (url, { prepare, ...options } = {}) => {
    const context = await browser.newContext(options);
    const page = await context.newPage();
    const [requests, uncaught] = [[], []];
    page.setDefaultTimeout(patiently.timeout);
    context.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => uncaught.push(error.message));
    onTestFinished(async () => {
      await context.close();
      expect(uncaught).toEqual([]);
    });
    await prepare?.(page);
    await page.goto(url);

    /** Calls one of the functions that the apps put on the page. */
    async function probe(
      options,
      { name = "probe", model = readFileSync(defaultModel), picture = readFileSync(samplePicture) } = {},
    ) {
      await expect.poll(() => page.evaluate((name) => name in globalThis, name), patiently).toBe(true);
      // Playwright passes text far faster than bytes.
      const files = [model, picture].map((bytes) => Buffer.from(bytes).toString("base64"));
      return page.evaluate(
        ([name, options, files]) => {
          const [model, picture] = files.map((text) => Uint8Array.fromBase64(text));
          return globalThis[name]({ model, picture, options });
        },
        [name, options, files],
      );
    }
    return { page, requests, probe };
  };
}

/** The app runs TFLite with no other engine's files, and detects on both engines, with files from its own origin only. */
export async function expectDetects({ page, probe, requests }, { name, threads = 1, ...options } = {}) {
  const before = requests.length;
  const tflite = await probe({ sidecar: COLOUR_SIDECAR, ...options }, { name, model: colourMeans() });
  expect([tflite.error, tflite.session?.engine]).toEqual([undefined, "builtin"]);
  expect(requests.slice(before).filter((url) => /litert|ort-wasm.*\.wasm$/.test(url))).toEqual([]);
  for (const engine of ENGINES) {
    const answer = await probe({ engine, threads: 2, ...options }, { name });
    expectSample(answer);
    expect(answer.session).toMatchObject({ engine, threads });
  }
  const { origin } = new URL(page.url());
  expect(requests.filter((url) => !url.startsWith(`${origin}/`) || url.includes("jsep"))).toEqual([]);
}
