import { assetUrl, bytesOf, fetchWasm, type Wasm } from "../../shared/assets.js";
import { ModelLoadError, messageOf } from "../../shared/errors.js";
import type { CompiledCore } from "../../shared/local-core.js";
import { OLDEST_PLATFORMS } from "../../shared/platform.js";
import type { HostOptions } from "../../shared/types.js";

// A module whose one function applies f32x4.relaxed_madd to its parameter.
// biome-ignore format: one line per section
const RELAXED_SIMD_PROBE = Uint8Array.of(
  0, 97, 115, 109, 1, 0, 0, 0,
  1, 6, 1, 96, 1, 123, 1, 123,
  3, 2, 1, 0,
  10, 13, 1, 11, 0, 32, 0, 32, 0, 32, 0, 253, 133, 2, 11,
);

// Bundlers find the files by these literal paths.
function bundledUrl(relaxed: boolean, shared: boolean): [string, URL] {
  if (relaxed && shared)
    return ["core-relaxed-threads.wasm", new URL("./core-relaxed-threads.wasm", import.meta.url)];
  if (relaxed) return ["core-relaxed-single.wasm", new URL("./core-relaxed-single.wasm", import.meta.url)];
  if (shared) return ["core-plain-threads.wasm", new URL("./core-plain-threads.wasm", import.meta.url)];
  return ["core-plain-single.wasm", new URL("./core-plain-single.wasm", import.meta.url)];
}

async function compile(url: string, wasm: Wasm): Promise<WebAssembly.Module> {
  try {
    // Streaming compiles during the download and lets the browser cache the code, but needs the right type.
    const streams = "headers" in wasm && wasm.headers.get("content-type") === "application/wasm";
    return await (streams ? WebAssembly.compileStreaming(wasm) : WebAssembly.compile(await bytesOf(wasm)));
  } catch (cause) {
    throw new ModelLoadError(
      "asset-invalid",
      `${url} cannot be compiled: ${messageOf(cause)}. It needs at least ${OLDEST_PLATFORMS}, a content security ` +
        "policy must allow 'wasm-unsafe-eval', and `assetsUrl`, if set, must hold this version's files.",
      { cause },
    );
  }
}

const compiled = new Map<string, Promise<WebAssembly.Module>>();

/** Fetches and compiles the one build that suits this environment, once. */
export async function compileCore(shared: boolean, { assetsUrl }: HostOptions): Promise<CompiledCore> {
  const url = assetUrl(...bundledUrl(WebAssembly.validate(RELAXED_SIMD_PROBE), shared), assetsUrl);
  const module = compiled.get(url) ?? fetchWasm(url, (wasm) => compile(url, wasm));
  compiled.set(url, module);
  try {
    return { module: await module, shared };
  } catch (error) {
    compiled.delete(url);
    throw error;
  }
}
