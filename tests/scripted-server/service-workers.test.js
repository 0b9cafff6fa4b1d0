// A service worker has neither `import()` nor `Worker`. The background of a Chrome extension is one.
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright";
import { expect, onTestFinished, test } from "vitest";
import { launchOptions } from "../support/chromium.js";
import { projectFile } from "../support/env.js";
import { ISOLATION_HEADERS } from "../support/file-server.js";
import { MODEL, PICTURE, pageOpener } from "../support/page.js";
import { expectSampleObjects } from "../support/sample.js";

const openPage = await pageOpener();

const script = ({ entry = true, options = {} } = {}) => `
  import { Detector, Tracker } from "./saccade-vision/dist/index.js";
  ${entry ? 'import "./saccade-vision/dist/service-worker.js";' : ""}
  self.detect = async () => {
    const task = await Detector.create("${MODEL}", ${JSON.stringify(options)});
    const [result] = await task.predict("${PICTURE}");
    return { session: task.session, ...(await Tracker.create()).update(result).toJSON() };
  };
  self.onmessage = async ({ source }) =>
    source.postMessage(await detect().catch(({ code, message }) => ({ code, message })));`;

async function askServiceWorker(settings, headers) {
  const { page, server } = await openPage(headers);
  server.routes["/worker.js"] = (_, response) =>
    response.writeHead(200, { ...headers, "Content-Type": "text/javascript" }).end(script(settings));
  return page.evaluate(async () => {
    const { serviceWorker } = navigator;
    await serviceWorker.register("/worker.js", { type: "module" });
    (await serviceWorker.ready).active.postMessage(0);
    return new Promise((resolve) => {
      serviceWorker.onmessage = ({ data }) => resolve(data);
    });
  });
}

test.for([{}, ISOLATION_HEADERS])(
  "a service worker detects and tracks, with the headers %j",
  async (headers) => {
    const { message, session, detections } = await askServiceWorker({ options: { threads: 2 } }, headers);
    expect(message).toBeUndefined();
    expect(session).toMatchObject({ engine: "builtin", threads: 1 });
    expectSampleObjects(detections);
  },
);

test.for([{ entry: false }, { options: { engine: "onnxruntime" } }])(
  "a service worker is told what it needs: %j",
  async (settings) => {
    const { code, message } = await askServiceWorker(settings);
    expect(code).toBe("asset-unavailable");
    expect(message).toMatch(/saccade-vision\/service-worker.*builtin engine/);
  },
);

test("the background of an extension detects and tracks", async () => {
  const folder = mkdtempSync(join(tmpdir(), "saccade-extension-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of ["dist", "models"])
    cpSync(projectFile(name), join(folder, "saccade-vision", name), { recursive: true });
  writeFileSync(join(folder, "background.js"), script());
  const manifest = {
    manifest_version: 3,
    name: "Test",
    version: "1",
    background: { service_worker: "background.js", type: "module" },
    content_security_policy: { extension_pages: "script-src 'self' 'wasm-unsafe-eval'" },
  };
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));

  const context = await chromium.launchPersistentContext("", {
    ...(await launchOptions([`--load-extension=${folder}`])),
    ignoreDefaultArgs: ["--disable-extensions"],
  });
  onTestFinished(() => context.close());
  const background = context.serviceWorkers()[0] ?? (await context.waitForEvent("serviceworker"));
  await expect.poll(() => background.evaluate("typeof detect"), { timeout: 30_000 }).toBe("function");
  const { session, detections } = await background.evaluate("detect()");
  expect(session).toMatchObject({ engine: "builtin", threads: 1 });
  expectSampleObjects(detections);
});
