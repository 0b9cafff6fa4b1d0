// The package's own files, from a server that goes silent or is slow. The page's clock is the test's.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { projectFile } from "../support/env.js";
import { serveFolders } from "../support/file-server.js";
import { pageOpener } from "../support/page.js";
import { DETECTOR_SIDECAR, tinyTfliteDetector } from "../support/tflite.js";
import { tinyDetector } from "../support/tiny-models.js";

const openPage = await pageOpener();
const [RUNTIME, CORE] = ["runtime.js", "core-relaxed-single.wasm"].map(
  (file) => `/saccade-vision/dist/${file}`,
);
const LITERT = "/@litertjs/core/wasm/litert_wasm_internal";
const headersOf = (path) => ({
  "Content-Type": path.endsWith("wasm") ? "application/wasm" : "text/javascript",
});

/** Gives a page whose clock stands still. `create` resolves to the engine or to the error. */
async function prepare(options) {
  const { page, server } = await openPage();
  const litertFiles = serveFolders({ "/": projectFile("node_modules") });
  for (const ending of [".js", ".wasm"])
    server.routes[LITERT + ending] = (request, response) => litertFiles(request, response);
  await page.evaluate('import("/saccade-vision/dist/litert.js")');
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  const isTflite = options.engine === "litert";
  const model = [...(isTflite ? tinyTfliteDetector() : tinyDetector())];
  const create = () =>
    page.evaluate(
      ([model, options]) =>
        saccade.Detector.create(Uint8Array.from(model), options).then(
          ({ session }) => session.engine,
          ({ code, message }) => `${code}: ${message}`,
        ),
      [model, isTflite ? { ...options, sidecar: DETECTOR_SIDECAR } : options],
    );

  const open = new Set();
  page.on("request", (request) => open.add(request));
  for (const end of ["requestfinished", "requestfailed"]) page.on(end, (request) => open.delete(request));
  const paths = () => [...open].map((request) => new URL(request.url()).pathname);
  /** Waits until every other file has arrived, so that the clock's jumps do not count against those. */
  const onlyAwaits = (path) => expect.poll(paths, { timeout: 30_000 }).toEqual([path]);
  return { page, server, create, onlyAwaits };
}

// The clock does not reach into workers, so the engines' files are loaded on the page's thread.
test.for([
  [CORE, {}],
  [RUNTIME, {}],
  [RUNTIME, { worker: false }],
  ["/onnxruntime-web/dist/ort-wasm-simd-threaded.mjs", { worker: false, engine: "onnxruntime" }],
  ["/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm", { worker: false, engine: "onnxruntime" }],
  [`${LITERT}.js`, { worker: false, engine: "litert" }],
  [`${LITERT}.wasm`, { worker: false, engine: "litert" }],
])("a stall in %s is an error, and the next try works (%j)", async ([path, options]) => {
  const { page, server, create, onlyAwaits } = await prepare(options);
  const working = server.routes[path];
  const stalled = [];
  server.routes[path] = (_, response) => stalled.push(response.writeHead(200, headersOf(path)));
  let outcome;
  create().then((value) => {
    outcome = value;
  });
  await onlyAwaits(path);
  while (!outcome) await page.clock.runFor(2000).then(() => sleep(20));
  expect(outcome).toMatch(/^asset-unavailable: .* has sent nothing for 30 s/);
  expect(outcome).toContain(path);

  server.routes[path] = working;
  for (const response of stalled) response.destroy();
  expect(await create()).toBe(options.engine ?? "builtin");
});

test.for([CORE, RUNTIME])("%s may take minutes while its bytes keep coming", async (path) => {
  const { page, server, create, onlyAwaits } = await prepare({});
  const bytes = readFileSync(projectFile(path.replace("/saccade-vision/", "")));
  const responses = [];
  let sent = 1000;
  server.routes[path] = (_, response) => {
    responses.push(response);
    response
      .writeHead(200, { ...headersOf(path), "Cache-Control": "no-store" })
      .write(bytes.subarray(0, sent));
  };
  const outcome = create();
  await onlyAwaits(path);
  for (; sent < 25_000; sent += 1000) {
    await page.clock.runFor(4000);
    await sleep(60);
    for (const response of responses) response.write(bytes.subarray(sent, sent + 1000));
  }
  for (const response of responses) response.end(bytes.subarray(sent));
  expect(await outcome).toBe("builtin");
});
