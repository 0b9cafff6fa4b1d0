import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "../toolchain/shell.mjs";

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const pinned = (name) =>
  JSON.stringify({ name, version: manifest.dependencies[name] ?? manifest.devDependencies[name] });
const litertWasmSizes = ["litert_wasm_internal.wasm", "litert_wasm_compat_internal.wasm"].map(
  (file) => statSync(join(root, "node_modules/@litertjs/core/wasm", file)).size,
);

/** Leaves imports of these sources as imports of the files in dist/ that they become. */
function publishedAs(files) {
  const targets = new Map(
    Object.entries(files).map(([source, file]) => [join(root, "web/src", source), file]),
  );
  return {
    name: "published-as",
    setup(bundler) {
      bundler.onResolve({ filter: /\.js$/ }, ({ path, resolveDir }) => {
        const target = targets.get(join(resolveDir, path));
        return target && { path: target, external: true };
      });
    },
  };
}

/** The other entry points import the main one, so that an app has one copy of its classes and its state. */
const sharedEntries = publishedAs({ "index.js": "./index.js", "draw/index.js": "./draw.js" });

/** Emscripten's glue, without the URL of its own wasm file: bundlers would follow that, and we pass it the module. */
function glue(file) {
  return {
    name: "glue",
    setup(bundler) {
      bundler.onResolve({ filter: /^#glue$/ }, () => ({ path: file }));
      bundler.onLoad({ filter: /core-.*\.mjs$/ }, () => ({
        contents: readFileSync(file, "utf8").replaceAll("import.meta.url", "undefined"),
      }));
    },
  };
}

/** Bundlers read these files too, and warn of an import() without the comments that minifying has dropped. */
function writeWithImportHints({ outputFiles }) {
  for (const { path, text } of outputFiles)
    writeFileSync(
      path,
      text.replace(/\bimport\((?=\w+\))/g, "import(/* webpackIgnore: true */ /* @vite-ignore */"),
    );
}

export async function bundle(glueFile, outdir) {
  const common = {
    absWorkingDir: join(root, "web/src"),
    outdir,
    bundle: true,
    format: "esm",
    // The oldest that docs/bundlers.md names.
    target: ["chrome100", "firefox114", "safari16.5", "node20.16"],
    define: {
      ONNXRUNTIME: pinned("onnxruntime-web"),
      LITERT: pinned("@litertjs/core"),
      LITERT_WASM_SIZES: JSON.stringify(litertWasmSizes),
    },
    plugins: [sharedEntries, glue(glueFile)],
    logLevel: "warning",
  };
  await Promise.all([
    // Apps import and minify these. Minifying them here would drop the comments that steer bundlers.
    build({
      ...common,
      entryPoints: { index: "index.ts", draw: "draw/index.ts", webgpu: "webgpu.ts", litert: "litert.ts" },
    }),
    // This one only names two of the files below.
    build({
      ...common,
      plugins: [
        publishedAs({
          "index.js": "./index.js",
          "worker/entry.js": "./runtime.js",
          "caller/loading/yaml.js": "./yaml.js",
        }),
      ],
      entryPoints: ["service-worker.ts"],
    }),
    // These are fetched by URL, so each is self-contained.
    build({
      ...common,
      write: false,
      minify: true,
      conditions: ["onnxruntime-web-use-extern-wasm"],
      alias: { "@litertjs/wasm-utils": "./worker/engines/litert/wasm-utils.ts" },
      entryPoints: {
        runtime: "worker/entry.ts",
        "litert-engine": "worker/engines/litert/instance.ts",
        "onnxruntime-wasm": "worker/engines/onnxruntime/api-wasm.ts",
        "onnxruntime-webgpu": "worker/engines/onnxruntime/api-webgpu.ts",
        yaml: "caller/loading/yaml.ts",
      },
    }).then(writeWithImportHints),
    build({
      ...common,
      platform: "node",
      minify: true,
      entryPoints: { "onnxruntime-node": "worker/engines/onnxruntime/api-node.ts" },
    }),
    build({ ...common, platform: "node", packages: "external", entryPoints: { cli: "cli/main.ts" } }),
  ]);
}
