import { resolve } from "node:path";
import { playwright } from "@vitest/browser-playwright";
import { defineConfig } from "vitest/config";
import { findWebKit } from "./scripts/toolchain/browser.mjs";
import { launchOptions } from "./tests/support/chromium.js";
import { ISOLATION_HEADERS, serveFolders } from "./tests/support/file-server.js";
import { stockFirefox } from "./tests/support/firefox.js";
import { measureHeap } from "./tests/support/heap-command.js";
import { stockWebKit } from "./tests/support/webkit.js";

const root = import.meta.dirname;
const long = Boolean(process.env.SACCADE_LONG);
const folders = {
  "/project/": root,
  "/data/": process.env.SACCADE_DATA && resolve(process.env.SACCADE_DATA),
};
// Vitest would rewrite the import() calls in these for its own page, which breaks them in a worker.
const FETCHED_BY_URL =
  /^\/(dist\/(runtime|onnxruntime-|litert-engine|yaml)|node_modules\/(onnxruntime-web|@litertjs)\/)/;

function serveFiles(headers) {
  const serveTestFiles = serveFolders(folders);
  const serveUntouched = serveFolders({ "/": root });
  const serve = (request, response, next) => {
    response.setHeaders(new Map(Object.entries(headers)));
    (FETCHED_BY_URL.test(request.url) ? serveUntouched : serveTestFiles)(request, response, next);
  };
  return { name: "files", enforce: "pre", configureServer: (server) => void server.middlewares.use(serve) };
}

const nodeOnly = ["**/*.node.test.js"];

function inNode(name, include, { placement = {}, ...extra } = {}) {
  const test = {
    name,
    include,
    provide: { folders, placement },
    server: { deps: { external: [/\/dist\//] } },
  };
  return { extends: true, test: { ...test, ...extra } };
}

const chromium = {
  browser: "chromium",
  provider: playwright({ launchOptions: await launchOptions() }),
};
const firefox = { browser: "firefox", provider: stockFirefox() };
const webkit = { browser: "webkit", provider: stockWebKit() };

/** `headers` go with every answer of its server. */
function inBrowser(name, include, { browser, provider }, placement, headers = {}) {
  const test = {
    name: `${name}-browser`,
    include,
    exclude: nodeOnly,
    browser: {
      enabled: true,
      headless: true,
      screenshotFailures: false,
      provider,
      commands: { measureHeap },
      instances: [{ browser, name }],
    },
    provide: { folders, placement },
  };
  return { extends: true, plugins: [serveFiles(headers)], test };
}

const everyCase = ["tests/{node-and-browser,browser-only}/**/*.test.js"];
const everyButScreenshots = ["tests/{node-and-browser,browser-only}/**/!(draw-over).test.js"];
const mainSuites = "tests/node-and-browser/{detector,draw,model-files,stream,tracker}.test.js";
const mainCases = [mainSuites, "tests/browser-only/{image-sources,litert-entry,stream-video}.test.js"];
const threadCases = ["tests/threads-and-crashes/*.test.js"];

// Every project tests the built package in dist/, by its public name.
export default defineConfig({
  cacheDir: ".cache/vite",
  server: { watch: null },
  test: {
    testTimeout: 180_000,
    hookTimeout: 600_000,
    fileParallelism: false,
    provide: { long },
    projects: [
      inNode("node", ["tests/{node-and-browser,node-only}/**/*.test.js"], {
        fileParallelism: true,
        maxWorkers: 2,
        sequence: { groupOrder: 1 },
      }),
      inNode("node-main-thread", [mainSuites, "tests/node-and-browser/{image-files,tflite}.test.js"], {
        placement: { worker: false },
      }),
      inBrowser("chromium", everyCase, chromium, { worker: true }),
      inBrowser("chromium-main-thread", everyCase, chromium, { worker: false }),
      inBrowser("firefox", long ? everyButScreenshots : mainCases, firefox, { worker: true }),
      inNode("threads-node", threadCases, { execArgv: ["--expose-gc"] }),
      inBrowser("threads-chromium", threadCases, chromium, {}, ISOLATION_HEADERS),
      inBrowser(
        "threads-firefox",
        long ? threadCases : ["tests/threads-and-crashes/{collection,isolated}.test.js"],
        firefox,
        {},
        ISOLATION_HEADERS,
      ),
      ...(findWebKit()
        ? [
            inBrowser("webkit", mainCases, webkit, { worker: true }),
            inBrowser(
              "threads-webkit",
              ["tests/threads-and-crashes/isolated.test.js"],
              webkit,
              {},
              ISOLATION_HEADERS,
            ),
          ]
        : []),
      inNode("toolchain", ["tests/toolchain/*.test.js"]),
      inNode("scripted-server", ["tests/scripted-server/*.test.js"]),
      inNode("package", ["tests/package/*.test.js"]),
      inNode("reference-node", ["tests/reference/*.test.js"]),
      inBrowser("reference-chromium", ["tests/reference/*.test.js"], chromium, {}),
    ],
  },
});
