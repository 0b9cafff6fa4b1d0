// Loads and starts a copy of onnxruntime-web that is ours alone, whatever copy the app itself may use.
import {
  assetError,
  bytesOf,
  fetchWasm,
  importAfresh,
  ownFileInNode,
  preloadAsset,
} from "../../../shared/assets.js";
import type { BackendFiles } from "../../../shared/backends.js";
import { fatalError, lacksMemory, ModelLoadError, messageOf } from "../../../shared/errors.js";
import { inNode, nodeModule, resolveInNode } from "../../../shared/platform.js";
import { type Ort, startOnnxruntime } from "./start.js";

async function load({ api = "", glue = "", wasm = "" }: BackendFiles, threads: number): Promise<Ort> {
  const [ort, mjs, binary] = await Promise.all([
    importAfresh<Ort>(api),
    preloadAsset(glue),
    fetchWasm(wasm, bytesOf),
  ]);
  ort.env.logLevel = "fatal";
  ort.env.wasm.numThreads = threads;
  // Without both paths, its threads would import the app's own bundle.
  ort.env.wasm.wasmPaths = { mjs, wasm };
  ort.env.wasm.wasmBinary = binary as ArrayBuffer;
  try {
    await startOnnxruntime(ort, threads);
    return ort;
  } catch (error) {
    if (threads > 1) return load({ api, glue, wasm }, 1);
    throw lacksMemory(error) ? fatalError(error) : assetError(glue, `cannot start (${messageOf(error)})`);
  } finally {
    ort.env.wasm.wasmBinary = undefined;
  }
}

function filesInNode(): BackendFiles {
  const build = `${ONNXRUNTIME.name}/ort-wasm-simd-threaded`;
  try {
    const api = ownFileInNode("onnxruntime-node.js");
    return { api, glue: resolveInNode(`${build}.mjs`), wasm: resolveInNode(`${build}.wasm`) };
  } catch (error) {
    const advice = "Run `npm install`, and keep saccade-vision out of a server's bundle.";
    throw new ModelLoadError(
      "asset-unavailable",
      `onnxruntime-web cannot be found (${messageOf(error)}). ${advice}`,
    );
  }
}

export function loadOnnxruntime(files: BackendFiles, threads: number): Promise<Ort> {
  if (!inNode) return load(files, threads);
  // Its threads inherit Node's flags, and this one makes them crash the process.
  const { execArgv, env } = nodeModule("process");
  const inheritsInputType = [...execArgv, env.NODE_OPTIONS].some((flags) => flags?.includes("--input-type"));
  return load(filesInNode(), inheritsInputType ? 1 : threads);
}
