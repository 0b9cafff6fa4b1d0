import { assetError, assetUrl, importAsset } from "../assets.js";
import { InferenceError, type VisionError } from "../errors.js";
import { inNode } from "../platform.js";
import type { HostOptions } from "../types.js";
import type { Reply, Request } from "./protocol.js";
import { startWorker } from "./start-worker.js";

/** A line to one runtime. */
export interface Channel {
  send(request: Request, transfer?: Transferable[]): void;
  close(): void;
}

export interface Listener {
  onReply(reply: Reply): void;
  onDeath(error: VisionError): void;
}

export function runtimeUrl({ assetsUrl }: HostOptions): string {
  return assetUrl("runtime.js", new URL("./runtime.js", import.meta.url), assetsUrl);
}

export function importRuntime(options: HostOptions): Promise<typeof import("../runtime/entry.js")> {
  return importAsset(runtimeUrl(options));
}

async function localChannel(options: HostOptions, listener: Listener): Promise<Channel> {
  const send = (await importRuntime(options)).serve(listener.onReply);
  return { send, close: () => send({ type: "close" }) };
}

/** Calls back once a worker is gone, even one that was killed with no event: the browser then frees its lock. */
function watchLock(name: string, signal: AbortSignal, onGone: () => void): void {
  navigator.locks.request(name, { signal }, onGone).catch(() => {});
}

async function workerChannel(options: HostOptions, listener: Listener): Promise<Channel> {
  const url = runtimeUrl(options);
  const worker = await startWorker(url);
  const closed = new AbortController();
  const died = (cause: string) =>
    listener.onDeath(
      new InferenceError("worker-died", `The worker died: ${cause}. The next call starts a new one.`),
    );
  let started = false;
  worker.onmessage = ({ data }: MessageEvent<Reply | { type: "alive"; lock: string }>) => {
    started = true;
    if (data.type === "alive") watchLock(data.lock, closed.signal, () => died("it was stopped"));
    else listener.onReply(data);
  };
  worker.onerror = (event) => {
    event.preventDefault();
    if (started) died(event.message);
    else
      listener.onDeath(
        assetError(url, `cannot start as a worker${event.message ? ` (${event.message})` : ""}`),
      );
  };
  worker.onmessageerror = () => died("its answer could not be read");
  return {
    send: (request, transfer = []) => worker.postMessage(request, transfer),
    close() {
      closed.abort();
      worker.terminate();
    },
  };
}

export function openChannel(options: HostOptions, listener: Listener): Promise<Channel> {
  const inWorker = !inNode && options.worker !== false && typeof Worker === "function";
  return (inWorker ? workerChannel : localChannel)(options, listener);
}
