// Importing this once makes `providers: ["webgpu"]` available.

import { registerBackend } from "./index.js";
import { assetUrl, dependencyUrl } from "./shared/assets.js";

registerBackend("webgpu", (assetsUrl) => {
  const glue = new URL("onnxruntime-web/ort-wasm-simd-threaded.asyncify.mjs", import.meta.url);
  const wasm = new URL("onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm", import.meta.url);
  return {
    api: assetUrl("onnxruntime-webgpu.js", new URL("./onnxruntime-webgpu.js", import.meta.url), assetsUrl),
    glue: dependencyUrl(ONNXRUNTIME, "dist/ort-wasm-simd-threaded.asyncify.mjs", glue, assetsUrl),
    wasm: dependencyUrl(ONNXRUNTIME, "dist/ort-wasm-simd-threaded.asyncify.wasm", wasm, assetsUrl),
  };
});
