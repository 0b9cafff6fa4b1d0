import { cpus } from "node:os";
import { root } from "../../scripts/toolchain/shell.mjs";
import { launchChromium, listen } from "../../tests/support/chromium.js";
import { ISOLATION_HEADERS, serveFolders } from "../../tests/support/file-server.js";

const imports = {
  "saccade-vision": "/project/dist/index.js",
  "saccade-vision/draw": "/project/dist/draw.js",
  "saccade-vision/litert": "/project/dist/litert.js",
  "onnxruntime-web/wasm": "/project/node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
  "@litertjs/core": "/project/node_modules/@litertjs/core/dist/index.js",
  "@litertjs/wasm-utils": "/project/node_modules/@litertjs/wasm-utils/dist/index.js",
};
// Without a bundler, the package looks for its peers' files beside its own.
const PEER_FOLDERS = {
  "/project/dist/onnxruntime-web/": `${root}/node_modules/onnxruntime-web/dist`,
  "/project/dist/@litertjs/": `${root}/node_modules/@litertjs`,
};
const PAGE = `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>`;

/** A browser and a server for the sections to measure with. */
export class Bench {
  /** The folder of real models and photos, if there is one. */
  data = process.env.SACCADE_DATA;
  /** The paths that the latest page asked the server for. */
  requests = [];

  static async start(only = []) {
    const bench = new Bench();
    bench.only = only;
    bench.browser = await launchChromium();
    bench.machine = `Chromium ${bench.browser.version()}, Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}`;
    return bench;
  }

  /** The names that `--only` picks, or all if it picks none of them. */
  narrow(names) {
    const picked = names.filter((name) => this.only.some((word) => name.startsWith(word)));
    return picked.length > 0 ? picked : names;
  }

  /** Calls an export of a module in bench/, in a page with an empty cache. Threads need `isolated`. */
  async inPage(module, name, argument, { isolated = true } = {}) {
    const headers = isolated ? ISOLATION_HEADERS : {};
    const files = serveFolders({ ...PEER_FOLDERS, "/project/": root, "/data/": this.data }, headers);
    this.requests = [];
    const server = await listen((request, response) => {
      this.requests.push(request.url);
      files(request, response, () =>
        response.writeHead(200, { ...headers, "Content-Type": "text/html" }).end(PAGE),
      );
    });
    const page = await this.browser.newPage();
    try {
      await page.goto(server.origin);
      const path = `/project/bench/${module}`;
      return await page.evaluate(
        async ([path, name, argument]) => (await import(path))[name](argument),
        [path, name, argument],
      );
    } finally {
      await page.close();
      server.close();
    }
  }

  close() {
    return this.browser.close();
  }
}
