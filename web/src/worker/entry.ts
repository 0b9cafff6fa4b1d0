// dist/runtime.js: everything that runs beside the core, in one file with no imports. It is a module for the calling
// thread, the worker's script, and the script of the engine's helper threads.

import { inNode, nodeModule } from "../shared/platform.js";
import { type Hello, type HelperJob, inOwnWorker, type Request, WORKER_NAME } from "../shared/protocol.js";
import { serve } from "./serve.js";
import { runHelper } from "./threads.js";

export { instantiateCore } from "./core/instantiate.js";
export { serve };

/** The buffers of the typed arrays in an answer, which move to the page rather than being copied. */
function buffersIn(value: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) return value.buffer instanceof ArrayBuffer ? [value.buffer] : [];
  return typeof value === "object" && value ? Object.values(value).flatMap(buffersIn) : [];
}

/** Holds a lock for life, which the page waits on to learn of this worker's end. Insecure pages have no locks. */
function announceLife(): void {
  const lock = `${WORKER_NAME}-${Math.random()}`;
  navigator.locks
    ?.request(lock, () => new Promise(() => postMessage({ type: "alive", lock })))
    .catch(() => {});
}

/** What a web worker's scope and Node's `parentPort` have in common. */
interface Port {
  onmessage: ((event: MessageEvent) => void) | null;
  postMessage(message: unknown, transfer?: Transferable[]): void;
}

function serveAsWorker(port: Port): void {
  const receive = serve((reply) => port.postMessage(reply, [...new Set(buffersIn(reply))]));
  port.onmessage = ({ data }: MessageEvent<Hello | Request | HelperJob>) => {
    if (!("type" in data)) return runHelper(data, (ready) => port.postMessage(ready));
    if (data.type !== "hello") return receive(data);
    port.postMessage({ type: "alive" });
    if (!inNode) announceLife();
  };
}

if (inOwnWorker()) {
  // Electron can give a web worker Node's `process`, and onnxruntime and LiteRT would then take it for Node.
  if (!inNode) Reflect.deleteProperty(globalThis, "process");
  serveAsWorker((inNode ? nodeModule("worker_threads").parentPort : self) as Port);
}
