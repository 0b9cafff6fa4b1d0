// Starts the runtime's script on a thread of its own: a web worker, or one of Node's worker threads.
import { assetError, fetchAsset } from "./assets.js";
import { messageOf } from "./errors.js";
import { inNode, nodeModule } from "./platform.js";
import { WORKER_NAME } from "./protocol.js";
import type { HostOptions } from "./types.js";

export interface OwnWorker {
  postMessage(message: unknown, transfer?: Transferable[]): void;
  terminate(): unknown;
  /** In Node, the process waits for a worker only from `ref` until `unref`. */
  ref?(): void;
  unref?(): void;
}

export interface WorkerEvents<Message> {
  onMessage(message: Message): void;
  /** Also for a script that fails to load, where a browser gives no cause. */
  onFailure(cause: string | undefined): void;
}

const UNREADABLE = "its answer could not be read";

/** A service worker cannot, and neither can Node under `--permission` without `--allow-worker`. */
export function canStartWorkers(): boolean {
  if (!inNode) return typeof Worker === "function";
  return nodeModule("process").permission?.has("worker") ?? true;
}

/** Whether a runtime with these options works off the caller's thread. */
export function runsInWorker({ worker }: HostOptions): boolean {
  return worker !== false && canStartWorkers();
}

function startInNode<Message>(url: string, { onMessage, onFailure }: WorkerEvents<Message>): OwnWorker {
  // The app's flags are for the app's script. Under `--input-type` in NODE_OPTIONS, no file can be a worker's entry.
  const entry = new (nodeModule("url").URL)(
    `data:text/javascript,${encodeURIComponent(`import ${JSON.stringify(url)}`)}`,
  );
  const worker = new (nodeModule("worker_threads").Worker)(entry, { workerData: WORKER_NAME, execArgv: [] });
  worker.on("message", onMessage);
  worker.on("messageerror", () => onFailure(UNREADABLE));
  worker.on("error", (error) => onFailure(messageOf(error)));
  worker.on("exit", () => onFailure("it was stopped"));
  worker.unref();
  return worker as OwnWorker;
}

/** Firefox collects a worker that only its own callers refer to, and drops the answer that they wait for. */
const running = new Set<Worker>();

function startInBrowser<Message>(url: string, { onMessage, onFailure }: WorkerEvents<Message>): OwnWorker {
  const worker = new Worker(url, { type: "module", name: WORKER_NAME });
  worker.onmessage = ({ data }) => onMessage(data);
  worker.onmessageerror = () => onFailure(UNREADABLE);
  worker.onerror = (event) => {
    event.preventDefault();
    onFailure(event.message);
  };
  running.add(worker);
  return {
    postMessage: (message, transfer = []) => worker.postMessage(message, transfer),
    terminate() {
      running.delete(worker);
      worker.terminate();
    },
  };
}

const copies = new Map<string, string>();

/** A worker can start only from the page's own origin, so a script on a CDN starts from a copy. */
async function sameOriginUrl(url: string): Promise<string> {
  if (new URL(url).origin === location.origin) return url;
  if (!copies.has(url)) {
    const file = await fetchAsset(url, (response) => response.blob());
    if (file.type.startsWith("text/html")) throw assetError(url, "is an HTML page, not a script");
    const script = new Blob([file], { type: "text/javascript" });
    copies.set(url, URL.createObjectURL(script));
  }
  return copies.get(url) as string;
}

export async function startWorker<Message>(url: string, events: WorkerEvents<Message>): Promise<OwnWorker> {
  const script = inNode ? url : await sameOriginUrl(url);
  try {
    return (inNode ? startInNode : startInBrowser)(script, events);
  } catch (error) {
    throw assetError(url, `is not allowed to start as a worker (${messageOf(error)})`);
  }
}
