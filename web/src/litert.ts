// Importing this once lets a bundle use LiteRT.js, for the .tflite models that the builtin engine cannot run.

import { registerBackend } from "./index.js";
import { assetUrl, dependencyUrl } from "./shared/assets.js";

registerBackend("litert", (assetsUrl) => {
  // Bundlers find the files by these literal paths. The "compat" pair is for browsers without relaxed SIMD.
  const peerFiles = {
    "litert_wasm_internal.js": new URL("@litertjs/core/wasm/litert_wasm_internal.js", import.meta.url),
    "litert_wasm_internal.wasm": new URL("@litertjs/core/wasm/litert_wasm_internal.wasm", import.meta.url),
    "litert_wasm_compat_internal.js": new URL(
      "@litertjs/core/wasm/litert_wasm_compat_internal.js",
      import.meta.url,
    ),
    "litert_wasm_compat_internal.wasm": new URL(
      "@litertjs/core/wasm/litert_wasm_compat_internal.wasm",
      import.meta.url,
    ),
  };
  return {
    engine: assetUrl("litert-engine.js", new URL("./litert-engine.js", import.meta.url), assetsUrl),
    ...Object.fromEntries(
      Object.entries(peerFiles).map(([file, bundled]) => [
        file,
        dependencyUrl(LITERT, `wasm/${file}`, bundled, assetsUrl),
      ]),
    ),
  };
});
