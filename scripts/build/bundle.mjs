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

/** The other entry points import the main one, so that an app has one copy of its classes and its state. */
const sharedEntries = {
  name: "shared-entries",
  setup(bundler) {
    const published = {
      [join(root, "web/src/index.js")]: "./index.js",
      [join(root, "web/src/draw/index.js")]: "./draw.js",
    };
    bundler.onResolve({ filter: /index\.js$/ }, ({ path, resolveDir }) => {
      const target = published[join(resolveDir, path)];
      return target && { path: target, external: true };
    });
  },
};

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

/** Vite's dev server reads these files too, and warns of an import() without the comment that minifying has dropped. */
function writeWithImportHints({ outputFiles }) {
  for (const { path, text } of outputFiles)
    writeFileSync(path, text.replace(/\bimport\((?=\w+\))/g, "import(/* @vite-ignore */"));
}

export async function bundle(glueFile) {
  const common = {
    absWorkingDir: join(root, "web/src"),
    outdir: join(root, "dist"),
    bundle: true,
    format: "esm",
    // The oldest that docs/bundlers.md names.
    target: ["chrome100", "firefox114", "safari16.4", "node20.16"],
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
    // These are fetched by URL, so each is self-contained.
    build({
      ...common,
      write: false,
      minify: true,
      conditions: ["onnxruntime-web-use-extern-wasm"],
      alias: { "@litertjs/wasm-utils": "./litert/wasm-utils.ts" },
      entryPoints: {
        runtime: "runtime/entry.ts",
        "litert-engine": "litert-engine.ts",
        "onnxruntime-wasm": "runtime/engines/onnxruntime-wasm.ts",
        "onnxruntime-webgpu": "runtime/engines/onnxruntime-webgpu.ts",
        yaml: "loading/yaml.ts",
      },
    }).then(writeWithImportHints),
    build({
      ...common,
      platform: "node",
      minify: true,
      entryPoints: { "onnxruntime-node": "runtime/engines/onnxruntime-node.ts" },
    }),
    build({ ...common, platform: "node", packages: "external", entryPoints: { cli: "cli/main.ts" } }),
  ]);
}
