import { assetError, assetUrl, fetchAsset, importAsset } from "../assets.js";
import { InferenceError, type VisionError } from "../errors.js";
import { inNode } from "../platform.js";
import type { HostOptions } from "../types.js";
import { type Reply, type Request, WORKER_NAME } from "./protocol.js";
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

const SILENCE_MS = 3000;

/** A script that is empty, or not ours, starts with no error and never answers. A slow one is ours, and may. */
async function isAnotherScript(url: string): Promise<boolean> {
  const script = await fetchAsset(url)
    .then((response) => response.text())
    .catch(() => undefined);
  return script?.includes(WORKER_NAME) === false;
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
  const silence = setTimeout(async () => {
    if (!started && (await isAnotherScript(url)))
      listener.onDeath(assetError(url, "is not the package's worker"));
  }, SILENCE_MS);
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
      clearTimeout(silence);
      closed.abort();
      worker.terminate();
    },
  };
}

export function openChannel(options: HostOptions, listener: Listener): Promise<Channel> {
  const inWorker = !inNode && options.worker !== false && typeof Worker === "function";
  return (inWorker ? workerChannel : localChannel)(options, listener);
}
