// dist/runtime.js: everything that runs beside the core, in one file with no imports. It is a module for the calling
// thread, the worker's script, and the script of the engine's helper threads.
import { type HelperJob, inOwnWorker, type Request, WORKER_NAME } from "../host/protocol.js";
import { inNode, nodeModule } from "../platform.js";
import { serve } from "./serve.js";
import { runHelper } from "./threads.js";

export { instantiateCore } from "../core/instantiate.js";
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

function serveAsWorker(): void {
  const receive = serve((reply) => postMessage(reply, { transfer: [...new Set(buffersIn(reply))] }));
  self.onmessage = ({ data }: MessageEvent<Request | HelperJob>) => {
    if (!("type" in data)) return runHelper(data, (ready) => postMessage(ready));
    if (data.type === "setup") announceLife();
    receive(data);
  };
}

if (inNode) {
  const { workerData, parentPort } = nodeModule("worker_threads");
  if (workerData?.[WORKER_NAME])
    runHelper(workerData[WORKER_NAME], (ready) => parentPort?.postMessage(ready));
} else if (inOwnWorker()) {
  serveAsWorker();
}
