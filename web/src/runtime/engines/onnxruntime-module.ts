// Loads and starts a copy of onnxruntime-web that is ours alone, whatever copy the app itself may use.
import type * as Onnxruntime from "onnxruntime-web";
import { assetError, bytesOf, fetchWasm, importAfresh, neverImported, ownFileInNode } from "../../assets.js";
import type { BackendFiles } from "../../backends.js";
import { fatalError, lacksMemory, ModelLoadError, messageOf } from "../../errors.js";
import { inOwnWorker } from "../../host/protocol.js";
import { inNode, nodeModule, resolveInNode } from "../../platform.js";

export type Ort = typeof Onnxruntime;

const THREAD_START_TIMEOUT_MS = 15_000;

/** onnxruntime starts with its first session. Any failure but that of its start shows that it runs. */
async function start(ort: Ort): Promise<void> {
  const options = { executionProviders: ["wasm"], logSeverityLevel: 4 } as const;
  await ort.InferenceSession.create(new Uint8Array(1), options).catch((error) => {
    if (messageOf(error).includes("no available backend")) throw error;
  });
}

/**
 * It waits for ever for a thread that cannot start, and throws that thread's error at the global scope, where it would
 * end our worker. Its own `initTimeout` leaves a timer that keeps Node alive.
 */
async function startWithThreads(ort: Ort): Promise<void> {
  const settled = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const failure = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, THREAD_START_TIMEOUT_MS);
    if (!inOwnWorker()) return;
    addEventListener("error", (event) => reject(event.preventDefault()), { signal: settled.signal });
  });
  await Promise.race([start(ort), failure]).finally(() => clearTimeout(timer));
  // After a failure it stays, for the errors of the other threads.
  settled.abort();
}

let glueHasFailed = false;

async function load({ api = "", glue = "", wasm = "" }: BackendFiles, threads: number): Promise<Ort> {
  const [ort, binary] = await Promise.all([importAfresh<Ort>(api), fetchWasm(wasm).then(bytesOf)]);
  ort.env.logLevel = "fatal";
  ort.env.wasm.numThreads = threads;
  // Without both paths, its threads would import the app's own bundle.
  ort.env.wasm.wasmPaths = { mjs: glueHasFailed ? neverImported(glue) : glue, wasm };
  ort.env.wasm.wasmBinary = binary as ArrayBuffer;
  try {
    await (threads > 1 ? startWithThreads(ort) : start(ort));
    return ort;
  } catch (error) {
    glueHasFailed = true;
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
  const inheritsInputType = nodeModule("process").execArgv.some((flag) => flag.startsWith("--input-type"));
  return load(filesInNode(), inheritsInputType ? 1 : threads);
}
