import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json";
import { root } from "../../scripts/toolchain/shell.mjs";
import { defaultModel } from "../support/env.js";
import { serveFolders } from "../support/file-server.js";
import { testOptionalEntries } from "./support/optional.js";
import {
  expectDetects,
  expectLean,
  expectSample,
  patiently,
  sampleCount,
  serve,
  startServer,
  useBrowser,
} from "./support/pages.js";
import { codeBlocks, exec, prepareProject, project, scratch, tarball } from "./support/workspace.js";

const [isolation, policy] = codeBlocks("bundlers.md", "");
const ISOLATION_HEADERS = Object.fromEntries(
  isolation
    .trim()
    .split("\n")
    .map((line) => line.split(": ")),
);
const STRICT_POLICY = { "Content-Security-Policy": policy.trim() };

beforeAll(prepareProject);
const open = useBrowser();

/** Builds one page, with no configuration but where it comes from and goes to. */
async function build(name, input, base = "/") {
  const options = {
    base,
    build: { outDir: scratch(name), emptyOutDir: true, rolldownOptions: { input: join(project, input) } },
  };
  const script = `import { build } from "vite"; await build(${JSON.stringify({ ...options, root: project })});`;
  await exec(process.execPath, ["--input-type=module", "--eval", script], { cwd: root });
}

function useDevServer(script) {
  const server = {};
  beforeAll(async () => {
    rmSync(join(project, "node_modules/.vite"), { recursive: true, force: true });
    Object.assign(server, await startServer(script, ["--host", "127.0.0.1", "--port", "0"]));
  });
  afterAll(() => server.close());
  return server;
}

describe("the dev server of Vite 7", () => {
  const server = useDevServer(join(project, "../node_modules/vite/bin/vite.js"));

  test("detects", async () => expectDetects(await open(server.origin)));
  testOptionalEntries(() => open(`${server.origin}/optional.html`));
});

describe("the dev server", () => {
  const server = useDevServer(join(root, "node_modules/vite/bin/vite.js"));

  test.for(["probe", "probeInWorker"])("detects: %s", async (name) =>
    expectDetects(await open(server.origin), { name }),
  );
  test("detects on the main thread", async () => expectDetects(await open(server.origin), { worker: false }));
  testOptionalEntries(() => open(`${server.origin}/optional.html`));

  test("a task, its options and its results work inside Vue's refs", async () => {
    const answer = await (await open(`${server.origin}/vue.html`)).probe();
    expectSample(answer);
    expect(answer.counts).toEqual(Array(3).fill(answer.result.detections.length));
  });

  async function openRecipe(name) {
    async function prepare(page) {
      await page.route("**/model.onnx", (route) => route.fulfill({ path: defaultModel }));
    }
    const { page } = await open(`${server.origin}/recipes/${name}.html`, { prepare });
    await page.waitForFunction(
      () => {
        const canvas = document.querySelector("canvas");
        return canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
      },
      null,
      { polling: 200 },
    );
    expect(await page.locator("canvas").boundingBox()).toEqual(await page.locator("video").boundingBox());
    return page;
  }

  test("the plain webcam recipe draws tracked objects", async () => {
    const page = await openRecipe("plain");
    expect((await page.title()).match(/(qr_code|barcode) #\d/g).length).toBeGreaterThanOrEqual(
      sampleCount - 1,
    );
  });

  test("the React recipe draws under StrictMode, and leaves no worker or camera behind", async () => {
    const page = await openRecipe("react");
    const track = await page.evaluateHandle(() => document.querySelector("video").srcObject.getTracks()[0]);
    expect(await page.getByRole("alert").count()).toBe(0);
    await page.evaluate(() => globalThis.root.unmount());
    await expect.poll(() => page.workers().length, patiently).toBe(0);
    expect(await track.evaluate(({ readyState }) => readyState)).toBe("ended");
  });
});

test.for([
  ["8", join(root, "node_modules/vite/bin/vite.js"), []],
  [
    "7",
    join(project, "../node_modules/vite/bin/vite.js"),
    [`onnxruntime-web@${manifest.dependencies["onnxruntime-web"]}`],
  ],
])("installed by pnpm, it detects on the dev server of Vite %s", async ([version, vite, alsoListed]) => {
  const cwd = scratch(`pnpm-${version}`);
  rmSync(cwd, { recursive: true, force: true });
  for (const file of ["index.html", "main.js", "probe.js", "worker.js"])
    cpSync(join(project, file), join(cwd, file));
  writeFileSync(join(cwd, "package.json"), '{ "private": true, "type": "module" }');
  const pnpm = join(project, "../node_modules/pnpm/bin/pnpm.cjs");
  const flags = [
    "--prefer-offline",
    "--no-optional",
    "--store-dir",
    scratch("pnpm-store"),
    "--config.update-notifier=false",
  ];
  await exec(process.execPath, [pnpm, "add", ...flags, tarball, ...alsoListed], { cwd });
  const server = await startServer(vite, ["--host", "127.0.0.1", "--port", "0"], cwd);
  onTestFinished(() => server.close());
  await expectDetects(await open(server.origin));
});

describe("a build", () => {
  beforeAll(() => build("vite", "index.html"));
  const openWith = async (headers) => open(await serve(serveFolders({ "/": scratch("vite") }, headers)));

  test("carries only what the app uses", () => expectLean(scratch("vite")));
  test.for(["probe", "probeInWorker"])("detects: %s", async (name) =>
    expectDetects(await openWith(), { name }),
  );
  test.for([true, false])("uses threads when isolated, with worker: %s", async (worker) => {
    await expectDetects(await openWith(ISOLATION_HEADERS), { threads: 2, worker });
  });

  test.for([
    [1, true],
    [2, true],
    [2, false],
  ])(
    "works under a strict content security policy, on %i threads, with worker: %s",
    async ([threads, worker]) => {
      await expectDetects(await openWith({ ...STRICT_POLICY, ...(threads > 1 && ISOLATION_HEADERS) }), {
        threads,
        worker,
      });
    },
  );
});

describe("a build under a sub-path and the strict policy, with the optional entry points", () => {
  beforeAll(() => build("vite-path", "optional.html", "/some/path/"));
  const openApp = async () =>
    open(
      `${await serve(serveFolders({ "/some/path/": scratch("vite-path") }, STRICT_POLICY))}/some/path/optional.html`,
    );

  test("detects", async () => expectDetects(await openApp()));
  testOptionalEntries(openApp);
});
