import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { pageOpener, startServer } from "../support/page.js";
import { COLOUR_SIDECAR, colourMeans } from "../support/tflite.js";
import { tinyDetector, tinyHead } from "../support/tiny-models.js";

const openPage = await pageOpener();
const codes = readFileSync(new URL("../../models/codes.onnx", import.meta.url));
const version = (name) => tinyDetector({ metadata: { names: `['${name}', 'other']` } });

const send =
  (body, headers, status = 200) =>
  (_, response) =>
    response.writeHead(status, headers).end(body);
const hangUp = (request) => request.socket.destroy();

/** Serves a model as static hosts do, with an ETag. */
const publish = (name, headers) => (request, response) => {
  const all = {
    ETag: `"${name}"`,
    "Cache-Control": "max-age=3600",
    "Access-Control-Allow-Origin": "*",
    ...headers,
  };
  if (request.headers["if-none-match"] === all.ETag) response.writeHead(304, all).end();
  else response.writeHead(200, all).end(version(name));
};

/** Gives the model's first label, or the code of the error. */
function open(page, { url = "/m.onnx", headers, ...options } = {}) {
  return page.evaluate(
    async ({ url, headers, options }) => {
      try {
        const detector = await saccade.Detector.create(
          headers ? new Request(url, { headers }) : url,
          options,
        );
        await detector.dispose();
        return detector.labels[0];
      } catch (error) {
        window.failure = error.message;
        return error.code;
      }
    },
    { url, headers, options },
  );
}

const cachedPaths = (page) =>
  page.evaluate(async () => {
    const stores = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
    return (await Promise.all(stores.map((store) => store.keys())))
      .flat()
      .map(({ url }) => new URL(url).pathname);
  });

describe("progress", () => {
  const inPieces = (body, headers) => async (_, response) => {
    response.writeHead(200, headers);
    for (let start = 0; start < body.length; start += 100_000) {
      response.write(body.subarray(start, start + 100_000));
      await sleep(40);
    }
    response.end();
  };
  const zipped = gzipSync(codes);

  test.each([
    ["with a length", codes, { "Content-Length": codes.length }, codes.length],
    ["with no length", codes, {}, undefined],
    ["through gzip", zipped, { "Content-Length": zipped.length, "Content-Encoding": "gzip" }, undefined],
  ])("counts bytes as they arrive %s", async (_, body, headers, firstTotal) => {
    const { page, server } = await openPage();
    server.routes["/m.onnx"] = inPieces(body, headers);
    const events = await page.evaluate(async () => {
      const events = [];
      await saccade.Detector.create("/m.onnx", { onProgress: (event) => events.push(event) });
      return events;
    });
    expect(events[0].loaded).toBeLessThan(codes.length);
    expect(events[0].total).toBe(firstTotal);
    expect(events.map(({ loaded }) => loaded)).toEqual(
      events.map(({ loaded }) => loaded).sort((a, b) => a - b),
    );
    expect(events.at(-1)).toMatchObject({ stage: "download", loaded: codes.length, total: codes.length });
  });

  test("the wasm and the model download side by side", async () => {
    const { page, server } = await openPage();
    const asked = (pattern) =>
      expect.poll(() => server.requests.some(({ url }) => pattern.test(url)), { timeout: 30_000 }).toBe(true);
    // Each is held back until the other has been asked for.
    server.routes["/m.onnx"] = (...args) => asked(/\.wasm$/).then(() => publish("a")(...args));
    server.routes["/saccade-vision/dist/core-relaxed-single.wasm"] = (request, response, files) =>
      asked(/m\.onnx/).then(() => files(request, response));
    expect(await open(page)).toBe("a");
  });

  test("a signal aborts a download, and leaves no worker", async () => {
    const { page, server } = await openPage();
    server.routes["/m.onnx"] = (_, response) => response.writeHead(200).write(codes.subarray(0, 100_000));
    const name = await page.evaluate(() => {
      const controller = new AbortController();
      const options = { signal: controller.signal, onProgress: () => controller.abort() };
      return saccade.Detector.create("/m.onnx", options).catch((error) => error.name);
    });
    expect(name).toBe("AbortError");
    await expect.poll(() => page.workers().length, { timeout: 30_000 }).toBe(0);
  });
});

test("a Request's own signal aborts its download, and a used Response is named", async () => {
  const { page, server } = await openPage();
  server.routes["/m.onnx"] = (_, response) => response.writeHead(200).write(codes.subarray(0, 100_000));
  const outcomes = await page.evaluate(async () => {
    const controller = new AbortController();
    const request = new Request("/m.onnx", { signal: controller.signal });
    const used = new Response("bytes");
    await used.text();
    return [
      await saccade.Detector.create(request, { onProgress: () => controller.abort() }).catch(
        ({ name }) => name,
      ),
      await saccade.Detector.create(used).catch(({ code }) => code),
    ];
  });
  expect(outcomes).toEqual(["AbortError", "model-unreadable"]);
});

test("a download of many megabytes arrives whole, with progress", async () => {
  const { page, server } = await openPage();
  const padding = "x".repeat(3_500_000);
  server.routes["/m.onnx"] = send(tinyDetector({ metadata: { padding } }));
  const intact = await page.evaluate(async () => {
    const { metadata } = await saccade.inspectModel("/m.onnx", { onProgress() {} });
    return metadata.padding === "x".repeat(3_500_000);
  });
  expect(intact).toBe(true);
});

test("a bad download names its URL and cause, is not kept, and a retry works", async () => {
  const { page, server } = await openPage();
  const lasting = { "Cache-Control": "max-age=3600" };
  const cutOff = (request, response) =>
    response
      .writeHead(200, { "Content-Length": codes.length })
      .write(codes.subarray(0, 9999), () => setTimeout(hangUp, 300, request));
  const faults = [
    ["model-is-html", send("<!doctype html><div id=app></div>", { ...lasting, "Content-Type": "text/html" })],
    ["model-is-lfs-pointer", send("version https://git-lfs.github.com/spec/v1\n", lasting)],
    ["model-is-checkpoint", send("PK\x03\x04best/data.pkl", lasting)],
    ["model-empty", send("", lasting)],
    ["model-truncated", send(codes.subarray(0, codes.length >> 1), lasting)],
    ["model-truncated", cutOff],
    ["model-not-found", send("", lasting, 404)],
    ["model-http-error", send("", {}, 503)],
    ["model-unreachable", hangUp],
  ];
  for (const [code, route] of faults) {
    server.routes["/m.onnx"] = route;
    expect(await open(page, { url: "/m.onnx?token=secret" })).toBe(code);
    expect(await page.evaluate("failure")).toContain(`${server.origin}/m.onnx:`);
    expect(await cachedPaths(page)).toEqual([]);
  }
  server.routes["/m.onnx"] = publish("mended");
  expect(await open(page, { url: "/m.onnx?token=secret" })).toBe("mended");
});

test("weights are found beside the URL, with its query and headers", async () => {
  const { page, server } = await openPage();
  server.routes["/models/m.onnx"] = send(tinyDetector({ weightsIn: "m 1.onnx.data" }));
  const request = { url: "/models/m.onnx?v=2", headers: { Authorization: "Bearer x" } };
  server.routes["/models/m%201.onnx.data"] = send(`<!doctype html>${" ".repeat(999)}`);
  expect(await open(page, request)).toBe("model-is-html");
  server.routes["/models/m%201.onnx.data"] = send(new Uint8Array(tinyHead().buffer));
  expect(await open(page, request)).toBe("cat");
  const { url, headers } = server.requests.findLast(({ url }) => url.includes(".data"));
  expect([url, headers.authorization]).toEqual(["/models/m%201.onnx.data?v=2", "Bearer x"]);
});

describe("the cache", () => {
  test("uses a new model at the same URL, and the stored one offline", async () => {
    const { page, server } = await openPage();
    for (const [route, expected] of [
      [publish("first"), "first"],
      [hangUp, "first"],
      [publish("second"), "second"],
      [send("", {}, 502), "second"],
      [send("<html>"), "model-is-html"],
      [hangUp, "second"],
    ]) {
      server.routes["/m.onnx"] = route;
      expect(await open(page)).toBe(expected);
    }
  });

  test("uses a new model from a server that sends only a date", async () => {
    const { page, server } = await openPage();
    for (const [name, day] of [
      ["first", 1],
      ["fresh", 2],
    ]) {
      const headers = {
        "Last-Modified": new Date(day * 864e5).toUTCString(),
        "Cache-Control": "max-age=3600",
      };
      server.routes["/m.onnx"] = send(version(name), { ...headers, "Content-Length": version(name).length });
      expect(await open(page)).toBe(name);
    }
  });

  test("spares the download of an unchanged model that the browser's own cache has dropped", async () => {
    const { page, server } = await openPage();
    server.routes["/m.onnx"] = publish("first");
    await open(page);
    await (await page.context().newCDPSession(page)).send("Network.clearBrowserCache");
    server.routes["/m.onnx"] = (_, response) =>
      response.writeHead(200, { ETag: '"first"' }).write("a body that never ends");
    expect(await open(page)).toBe("first");
  });

  test("revalidates on another origin without a preflight", async () => {
    const { page } = await openPage();
    const other = await startServer();
    for (const name of ["first", "first", "second"]) {
      other.routes["/m.onnx"] = publish(name);
      expect(await open(page, { url: `${other.origin}/m.onnx` })).toBe(name);
    }
    expect(other.requests.map(({ method, headers }) => [method, headers["if-none-match"]])).toEqual([
      ["GET", undefined],
      ["GET", '"first"'],
      ["GET", '"first"'],
    ]);
  });

  test.each([401, 403, 404])("evicts and rejects on %i", async (status) => {
    const { page, server } = await openPage();
    server.routes["/m.onnx"] = publish("first");
    await open(page);
    expect(await cachedPaths(page)).toEqual(["/m.onnx"]);
    server.routes["/m.onnx"] = send("", {}, status);
    expect(await open(page)).toMatch(/^model-(http-error|not-found)$/);
    expect(await cachedPaths(page)).toEqual([]);
  });

  test("keeps no-store and authorised models only when told to, and nothing when told not to", async () => {
    const { page, server } = await openPage();
    Object.assign(server.routes, {
      "/a.onnx": publish("a", { "Cache-Control": "no-store" }),
      "/b.onnx": publish("b"),
    });
    const requests = [{ url: "/a.onnx" }, { url: "/b.onnx", headers: { Authorization: "Bearer x" } }];
    for (const request of [...requests, { url: "/b.onnx", cache: false }]) await open(page, request);
    expect(await cachedPaths(page)).toEqual([]);
    for (const request of requests) await open(page, { ...request, cache: true });
    expect(await cachedPaths(page)).toEqual(["/a.onnx", "/b.onnx"]);
  });

  test("drops the oldest models past its cap", async () => {
    const { page, server } = await openPage();
    await page.evaluate(async () => {
      const store = await caches.open("saccade-vision-models-1");
      const large = () => new Response("", { headers: { "x-saccade-size": 256 * 1024 * 1024 } });
      for (const path of ["/oldest.onnx", "/older.onnx"]) await store.put(path, large());
    });
    server.routes["/m.onnx"] = publish("first");
    await open(page);
    expect(await cachedPaths(page)).toEqual(["/older.onnx", "/m.onnx"]);
  });

  test("costs only speed when it is full or forbidden", async () => {
    const { page, server } = await openPage();
    server.routes["/m.onnx"] = publish("first");
    await (await page.context().newCDPSession(page)).send("Storage.overrideQuotaForOrigin", {
      origin: server.origin,
      quotaSize: 1,
    });
    expect(await open(page)).toBe("first");
    await page.evaluate(() => {
      Object.defineProperty(window, "caches", {
        get() {
          throw new DOMException("denied", "SecurityError");
        },
      });
    });
    expect(await open(page)).toBe("first");
  });
});

describe("a cached model", () => {
  test.each([
    ["sends nothing", () => {}],
    [
      "stops after its headers",
      (_, response) => response.writeHead(200, { "Content-Length": 999 }).flushHeaders(),
    ],
  ])("is used where the server %s", async (_, silence) => {
    const { page, server } = await openPage();
    server.routes["/m.onnx"] = publish("a");
    await open(page);
    server.routes["/m.onnx"] = silence;
    // Only the clock's first five seconds ever pass.
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    server.requests.length = 0;
    const opened = open(page);
    await expect
      .poll(() => server.requests.some(({ url }) => url === "/m.onnx"), { timeout: 30_000 })
      .toBe(true);
    for (let second = 0; second < 5; second++) await sleep(200).then(() => page.clock.runFor(1000));
    expect(await opened).toBe("a");
  });

  test("that a slow server has replaced is fetched at the next call", async () => {
    const { page, server } = await openPage();
    server.routes["/m.onnx"] = publish("a");
    await open(page);
    let answer;
    server.routes["/m.onnx"] = (...args) => {
      answer = () => publish("b")(...args);
    };
    expect(await open(page)).toBe("a");
    answer();
    await expect.poll(() => cachedPaths(page), { timeout: 30_000 }).toEqual([]);
  });
});

describe("the files beside a model are found", () => {
  test.each([
    "capacitor://localhost/app/",
    "tauri://localhost/",
    "chrome-extension://abcdef/models/",
    "file:///app/",
  ])("under %s", async (folder) => {
    const { page } = await openPage();
    const files = {
      [`${folder}m.onnx`]: [...tinyDetector({ weightsIn: "m weights.data" })],
      [`${folder}m%20weights.data`]: [...new Uint8Array(tinyHead().buffer)],
    };
    // An app's shell answers for its own scheme.
    await page.evaluate((files) => {
      const fromServer = window.fetch;
      window.fetch = async (request, options) =>
        files[request.url] ? new Response(Uint8Array.from(files[request.url])) : fromServer(request, options);
    }, files);
    expect(await open(page, { url: `${folder}m.onnx` })).toBe("cat");
  });

  test("under a name that is not UTF-8", async () => {
    const { page, server } = await openPage();
    server.routes["/caf%E9.tflite"] = send(colourMeans());
    server.routes["/caf%E9.tflite.json"] = send(JSON.stringify(COLOUR_SIDECAR));
    const { names } = await page.evaluate(() => saccade.inspectModel("/caf%E9.tflite"));
    expect(names).toEqual(COLOUR_SIDECAR.names);
  });
});
