import { type AssetsUrl, assetUrl, dependencyUrl } from "../../shared/assets.js";
import type { BackendFiles, BackendName, Backends } from "../../shared/backends.js";

type Locate = (assetsUrl: AssetsUrl) => BackendFiles;

const locateOnnxruntime: Locate = (assetsUrl) => {
  const glue = new URL("onnxruntime-web/ort-wasm-simd-threaded.mjs", import.meta.url);
  const wasm = new URL("onnxruntime-web/ort-wasm-simd-threaded.wasm", import.meta.url);
  return {
    api: assetUrl("onnxruntime-wasm.js", new URL("./onnxruntime-wasm.js", import.meta.url), assetsUrl),
    glue: dependencyUrl(ONNXRUNTIME, "dist/ort-wasm-simd-threaded.mjs", glue, assetsUrl),
    wasm: dependencyUrl(ONNXRUNTIME, "dist/ort-wasm-simd-threaded.wasm", wasm, assetsUrl),
  };
};

const registered = new Map<BackendName, Locate>([["onnxruntime", locateOnnxruntime]]);

/** Each optional entry point calls this, so that bundlers emit its files only for the apps that import it. */
export function registerBackend(name: BackendName, locate: Locate): void {
  registered.set(name, locate);
}

export function locateBackends(assetsUrl: AssetsUrl): Backends {
  return Object.fromEntries([...registered].map(([name, locate]) => [name, locate(assetsUrl)]));
}
