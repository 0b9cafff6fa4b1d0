import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ISOLATION_HEADERS } from "../support/file-server.js";
import { MODEL, PICTURE, pageOpener, startServer } from "../support/page.js";
import { expectSampleObjects } from "../support/sample.js";
import { tinyDetector } from "../support/tiny-models.js";

const openPage = await pageOpener();
const RUNTIME = "/saccade-vision/dist/runtime.js";
const runtimeSource = readFileSync(new URL("../../dist/runtime.js", import.meta.url), "utf8");

const create = (page, options, model = MODEL) =>
  page.evaluate(
    async ([model, options]) => {
      window.task = await saccade.Detector.create(model, options);
      return task.session;
    },
    [model, options],
  );

const detect = (page) =>
  page.evaluate(async (picture) => (await task.predict(picture))[0].toJSON().detections, PICTURE);
const workerCount = (page) => expect.poll(() => page.workers().length, { timeout: 30_000 });

/** Makes our workers run `code` before their own script. */
function prependToRuntime(server, code) {
  server.routes[RUNTIME] = (_, response) =>
    response
      .writeHead(200, { ...ISOLATION_HEADERS, "Content-Type": "text/javascript" })
      .end(`${code};${runtimeSource}`);
}

test("a task has a worker by default, and none with `worker: false`", async () => {
  const { page } = await openPage();
  await create(page, { worker: false });
  expect(page.workers()).toHaveLength(0);
  for (let round = 0; round < 5; round++) {
    await create(page, {});
    expectSampleObjects(await detect(page));
    expect(page.workers().length).toBeGreaterThan(0);
    await page.evaluate(() => task.dispose());
  }
  await workerCount(page).toBe(0);
});

describe.each(["builtin", "onnxruntime"])("threads on %s", (engine) => {
  test.each([true, false])("give the same boxes on an isolated page (worker: %s)", async (worker) => {
    const plain = await openPage();
    expect((await create(plain.page, { engine, worker, threads: 2 })).threads).toBe(1);
    const { page } = await openPage(ISOLATION_HEADERS);
    expect((await create(page, { engine, worker, threads: 2 })).threads).toBe(2);
    const [alone, together] = [await detect(plain.page), await detect(page)];
    expectSampleObjects(together);
    for (const [index, { bbox }] of together.entries()) expect(bbox.x1).toBeCloseTo(alone[index].bbox.x1, 2);
  });

  test("that fail to start cost only speed", async () => {
    const { page, server } = await openPage(ISOLATION_HEADERS);
    prependToRuntime(
      server,
      'globalThis.Worker = class extends Worker { constructor(_, options) { super("/missing.js", options); } }',
    );
    expect((await create(page, { engine, threads: 2 })).threads).toBe(1);
    expectSampleObjects(await detect(page));
  });
});

test("onnxruntime works on one thread where only its own threads fail to start", async () => {
  const { page, server } = await openPage(ISOLATION_HEADERS);
  server.routes["/throws.js"] = (_, response) =>
    response
      .writeHead(200, { ...ISOLATION_HEADERS, "Content-Type": "text/javascript" })
      .end("throw new Error('no')");
  prependToRuntime(
    server,
    `globalThis.Worker = class extends Worker {
      constructor(url, options) { super(options.name === "em-pthread" ? "/throws.js" : url, options); }
    }`,
  );
  expect((await create(page, { engine: "onnxruntime", threads: 3 })).threads).toBe(1);
  expectSampleObjects(await detect(page));
});

test("a worker that a policy forbids, or that imports a missing file, is named", async () => {
  const forbidden = await openPage({ "Content-Security-Policy": "worker-src 'none'" });
  await expect(create(forbidden.page, {})).rejects.toThrow(/runtime\.js.*as a worker/);
  const { page, server } = await openPage();
  prependToRuntime(server, 'import "./left-behind.js"');
  await expect(create(page, {})).rejects.toThrow(/runtime\.js.*as a worker/);
});

test("a wasm file of another version is named", async () => {
  const { page, server } = await openPage();
  // A module whose one import, the function "other"."f", nothing provides.
  const foreign = Buffer.from("0061736d01000000010401600000020b01056f7468657201660000", "hex");
  server.routes["/saccade-vision/dist/core-relaxed-single.wasm"] = (_, response) => response.end(foreign);
  await expect(create(page, {})).rejects.toThrow(/does not fit its script.*assetsUrl/);
});

test("a worker whose script a bundler has emptied is an error, never a hang", async () => {
  const { page, server } = await openPage();
  server.routes[RUNTIME] = (_, response) =>
    response.writeHead(200, { "Content-Type": "text/javascript" }).end();
  await expect(create(page, {})).rejects.toThrow(/runtime\.js.*not the package's worker/);
  delete server.routes[RUNTIME];
  expect((await create(page, {})).engine).toBe("builtin");
});

test.each(["delete WebAssembly.Exception", "delete window.WebAssembly"])(
  "a browser that is too old is told so: %s",
  async (ageing) => {
    const { page } = await openPage();
    await page.evaluate(ageing);
    const codes = await page.evaluate(
      (model) =>
        Promise.all(
          [saccade.Detector.create(model), saccade.Tracker.create()].map((call) =>
            call.catch(({ code }) => code),
          ),
        ),
      MODEL,
    );
    expect(codes).toEqual(["platform-unsupported", "platform-unsupported"]);
  },
);

const WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko)";

test.each([
  [`(Macintosh; Intel Mac OS X 10_15_7) ${WEBKIT} Version/16.4 Safari/605.1.15`, "platform-unsupported"],
  [
    `(iPhone; CPU iPhone OS 16_4_1 like Mac OS X) ${WEBKIT} CriOS/112.0 Mobile/15E148`,
    "platform-unsupported",
  ],
  [`(iPhone; CPU iPhone OS 16_5 like Mac OS X) ${WEBKIT} Version/16.5 Mobile/15E148 Safari/604.1`, "builtin"],
])("only the WebKit that miscomputes SIMD is refused: %s", async (agent, outcome) => {
  const { page } = await openPage();
  const answer = await page.evaluate(
    ([agent, model]) => {
      Object.defineProperty(navigator, "userAgent", { value: `Mozilla/5.0 ${agent}` });
      return saccade.Detector.create(model).then(
        ({ session }) => session.engine,
        ({ code }) => code,
      );
    },
    [agent, MODEL],
  );
  expect(answer).toBe(outcome);
});

const electronProcess = (type) => `globalThis.process = {
  type: "${type}",
  versions: { node: "22.20.0", electron: "38.0.0" },
  getBuiltinModule: () => ({}),
}`;

test.each([
  ["builtin", "renderer"],
  ["onnxruntime", "renderer"],
  ["builtin", "worker"],
])("%s runs in Electron with Node's modules, called from a %s", async (engine, type) => {
  const { page, server } = await openPage();
  prependToRuntime(server, electronProcess("worker"));
  // The query makes the page load the package again, now that it has a `process`.
  await page.evaluate(`${electronProcess(type)};
    import("/saccade-vision/dist/index.js?again").then((all) => { window.saccade = all; })`);
  expect((await create(page, { engine })).engine).toBe(engine);
  expect(page.workers()).toHaveLength(1);
  expectSampleObjects(await detect(page));
});

test("a picked model file that has changed since is named", async () => {
  const { page } = await openPage();
  const folder = mkdtempSync(join(tmpdir(), "saccade-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "m.onnx"), tinyDetector());
  await page.setContent('<input type="file">');
  await page.setInputFiles("input", join(folder, "m.onnx"));
  await page.evaluate(() => document.querySelector("input").files[0].size);
  rmSync(join(folder, "m.onnx"));
  const code = await page.evaluate(() =>
    saccade.Detector.create(document.querySelector("input").files[0]).catch((error) => error.code),
  );
  expect(code).toBe("model-unreadable");
});

test.each([
  ["throws", "setTimeout(() => { throw new Error('boom'); })"],
  ["is stopped", "close()"],
])("when the worker %s, every pending call rejects, and the next one works", async (_, death) => {
  const { page, server } = await openPage();
  // The first call with this threshold kills the worker instead of reaching the runtime.
  prependToRuntime(
    server,
    `addEventListener("message", (event) => {
      if (event.data.args?.options?.confThreshold !== 0.125) return;
      event.stopImmediatePropagation();
      ${death};
    })`,
  );
  await create(page, {});
  const outcomes = await page.evaluate(() => {
    const image = new ImageData(8, 8);
    const calls = [task.predict(image, { confThreshold: 0.125 }), task.predict(image), task.predict(image)];
    return Promise.all(
      calls.map((call) => call.catch((error) => [error instanceof saccade.InferenceError, error.code])),
    );
  });
  expect(outcomes).toEqual(Array(3).fill([true, "worker-died"]));
  expectSampleObjects(await detect(page));
});

test("a float16 model is refused when only the worker lacks Float16Array", async () => {
  const { page, server } = await openPage();
  prependToRuntime(server, "delete globalThis.Float16Array");
  server.routes["/half.onnx"] = (_, response) => response.end(tinyDetector({ halfInput: true }));
  expect(await page.evaluate(() => saccade.hasFloat16Array())).toBe(true);
  await expect(create(page, {}, "/half.onnx")).rejects.toThrow(/no Float16Array/);
});

test.each([true, false])(
  "a tainted picture gets a named error, and the task works on (worker: %s)",
  async (worker) => {
    const { page } = await openPage();
    const other = await startServer();
    await create(page, { worker });
    const codes = await page.evaluate(async (src) => {
      const image = Object.assign(new Image(), { src });
      await image.decode();
      const canvas = document.createElement("canvas");
      canvas.getContext("2d").drawImage(image, 0, 0);
      return Promise.all([image, canvas].map((source) => task.predict(source).catch((error) => error.code)));
    }, other.origin + PICTURE);
    expect(codes).toEqual(["image-tainted", "image-tainted"]);
    expectSampleObjects(await detect(page));
  },
);
