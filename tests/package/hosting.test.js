// The package's files as they are, with no bundler, on good and bad hosts.
import { copyFileSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import { ISOLATION_HEADERS, serveFolders } from "../support/file-server.js";
import { testOptionalEntries } from "./support/optional.js";
import { ENGINES, expectDetects, expectSample, serve, useBrowser } from "./support/pages.js";
import { codeBlocks, exec, prepareProject, project, scratch } from "./support/workspace.js";

beforeAll(prepareProject);
const open = useBrowser();

const installed = (name) => join(project, "node_modules", name);
const versioned = (name) =>
  `/${name}@${JSON.parse(readFileSync(installed(`${name}/package.json`), "utf8")).version}`;

/** `intercept` may answer a request itself, and then returns something. */
async function openPlain({ headers, intercept, query = "" } = {}) {
  const files = serveFolders({ "/": project }, headers);
  return open(
    `${await serve((request, response) => intercept?.(request.url, response) || files(request, response))}/plain.html${query}`,
  );
}

/** A second origin that keeps each package in a folder with its version, as public CDNs do. Gives ours. */
async function serveCdn() {
  const folders = Object.fromEntries(
    ["saccade-vision", "onnxruntime-web"].map((name) => [`${versioned(name)}/`, installed(name)]),
  );
  return (
    (await serve(serveFolders(folders, { "Access-Control-Allow-Origin": "*" }))) + versioned("saccade-vision")
  );
}

test("the manual's script tag imports the package", async () => {
  const html = codeBlocks("bundlers.md", "html")[0].replace(
    "</script>",
    "window.kinds = [typeof Detector, typeof draw];$&",
  );
  const intercept = (url, response) =>
    url === "/plain.html" && response.writeHead(200, { "Content-Type": "text/html" }).end(html);
  const { page } = await openPlain({ intercept });
  expect(await page.evaluate("kinds")).toEqual(["function", "function"]);
});

test("the files that are fetched by URL import nothing, so a bundler has only to copy them", async () => {
  const files = ["runtime", "litert-engine", "onnxruntime-wasm", "onnxruntime-webgpu"];
  const { metafile } = await build({
    entryPoints: files.map((name) => installed(`saccade-vision/dist/${name}.js`)),
    bundle: true,
    external: ["*"],
    format: "esm",
    metafile: true,
    outdir: "unwritten",
    write: false,
    logLevel: "error",
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports);
  expect(imports.filter(({ kind }) => kind !== "require-call")).toEqual([]);
});

describe("an esbuild bundle, with the manual's copy of the files", () => {
  const cwd = scratch("copied");
  const [, assetsUrl] = /assetsUrl: "(.*?)"/.exec(codeBlocks("bundlers.md", "js").join(""));

  beforeAll(async () => {
    rmSync(cwd, { recursive: true, force: true });
    mkdirSync(cwd, { recursive: true });
    symlinkSync(join(project, "node_modules"), join(cwd, "node_modules"));
    const copying = codeBlocks("bundlers.md", "sh").filter((code) => code.includes("cp node_modules"));
    await exec("bash", ["-ec", copying.join("")], { cwd });
    await build({
      entryPoints: [join(project, "optional.js")],
      bundle: true,
      format: "esm",
      outdir: join(cwd, "public"),
    });
    copyFileSync(join(project, "optional.html"), join(cwd, "public/index.html"));
  });

  async function openApp() {
    const app = await open(await serve(serveFolders({ "/": join(cwd, "public") }, ISOLATION_HEADERS)));
    return { ...app, probe: (options, files) => app.probe({ ...options, assetsUrl }, files) };
  }

  test("detects", async () => expectDetects(await openApp(), { threads: 2 }));
  testOptionalEntries(openApp);
});

test("a plain module script detects", async () => expectDetects(await openPlain()));

test.for([1, 2])(
  "all that a page fetches for the builtin engine is at most 450 kB gzipped, on %i threads",
  async (threads) => {
    const { probe, requests } = await openPlain({ headers: ISOLATION_HEADERS });
    expectSample(await probe({ threads }));
    const paths = new Set(
      requests.map((url) => new URL(url).pathname).filter((path) => path.includes("node_modules")),
    );
    const sizes = [...paths].map((path) => gzipSync(readFileSync(join(project, path))).length);
    expect([...paths].filter((path) => path.endsWith(".wasm"))).toHaveLength(1);
    expect(sizes.reduce((a, b) => a + b)).toBeLessThanOrEqual(450_000);
  },
);

test.for([
  ["the package", 1],
  ["the package", 2],
  ["assetsUrl", 1],
])("with %s on a CDN, it works in a worker, on %i threads", async ([what, threads]) => {
  const cdn = await serveCdn();
  const headers = threads > 1 ? ISOLATION_HEADERS : {};
  const { page, probe, requests } = await openPlain({
    headers,
    query: what === "assetsUrl" ? "" : `?from=${cdn}`,
  });
  const workers = [];
  page.on("worker", (worker) => workers.push(worker));
  for (const engine of ENGINES) {
    const answer = await probe({
      engine,
      threads,
      assetsUrl: what === "assetsUrl" ? `${cdn}/dist/` : undefined,
    });
    expectSample(answer);
    expect(answer.session).toMatchObject({ engine, threads });
  }
  expect(workers.length).toBeGreaterThanOrEqual(ENGINES.length);
  expect(requests.filter((url) => url.endsWith(".wasm") && !url.startsWith(new URL(cdn).origin))).toEqual([]);
});

test("wasm that is sent with a wrong type works", async () => {
  const intercept = (url, response) =>
    url.endsWith(".wasm") &&
    response.writeHead(200, { "Content-Type": "text/plain" }).end(readFileSync(join(project, url)));
  await expectDetects(await openPlain({ intercept }));
});

test.for([
  ["builtin", /core-[\w-]+\.wasm/, 200],
  ["builtin", /runtime\.js/, 404],
  ["builtin", /runtime\.js/, 200],
  ["onnxruntime", /ort-[\w-]+\.wasm/, 200],
  ["onnxruntime", /ort-[\w-]+\.mjs/, 404],
  ["builtin", /runtime\.js/, 404, false],
  ["onnxruntime", /ort-[\w-]+\.mjs/, 404, false],
  ["onnxruntime", /onnxruntime-wasm\.js/, 200, false],
])(
  "on %s, an HTML page in place of %s, with status %i, is named, and a retry works (worker: %s)",
  async ([engine, file, status, worker]) => {
    let broken = true;
    const intercept = (url, response) =>
      broken &&
      file.test(url) &&
      response.writeHead(status, { "Content-Type": "text/html" }).end("<!doctype html><p>App</p>");
    const { probe } = await openPlain({ intercept });
    const { error } = await probe({ engine, worker });
    expect(error).toMatchObject({
      name: "ModelLoadError",
      code: "asset-unavailable",
      message: expect.stringMatching(file),
    });
    expect(error.message).toContain("assetsUrl");
    broken = false;
    expectSample(await probe({ engine, worker }));
  },
);
