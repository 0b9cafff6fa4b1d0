import { assetError, assetUrl, importOwnModule, unlessStalled } from "../../shared/assets.js";
import { InferenceError, type VisionError } from "../../shared/errors.js";
import {
  type Alive,
  type Hello,
  type Reply,
  type Request,
  type RuntimeModule,
  WORKER_NAME,
} from "../../shared/protocol.js";
import { runsInWorker, startWorker } from "../../shared/start-worker.js";
import type { HostOptions } from "../../shared/types.js";

/** A line to one runtime. */
export interface Channel {
  send(request: Request, transfer?: Transferable[]): void;
  close(): void;
}

export interface Listener {
  onReply(reply: Reply): void;
  onDeath(error: VisionError): void;
}

const bundledRuntime = () => new URL("./runtime.js", import.meta.url);

export function runtimeUrl({ assetsUrl }: HostOptions): string {
  return assetUrl("runtime.js", bundledRuntime(), assetsUrl);
}

export function importRuntime({ assetsUrl }: HostOptions): Promise<RuntimeModule> {
  return importOwnModule("runtime.js", bundledRuntime(), assetsUrl);
}

async function localChannel(options: HostOptions, listener: Listener): Promise<Channel> {
  const send = (await importRuntime(options)).serve(listener.onReply);
  return { send, close: () => send({ type: "close" }) };
}

/** Calls back once a worker is gone, even one that was killed with no event: the browser then frees its lock. */
function watchLock(name: string, signal: AbortSignal, onGone: () => void): void {
  navigator.locks.request(name, { signal }, onGone).catch(() => {});
}

/** A script that is empty, or not ours, starts with no error and never answers. In Node it ends, and that is reported. */
function checkScript(url: string, script: string): void {
  if (!script.includes(WORKER_NAME)) throw assetError(url, "is not the package's worker");
}

async function workerChannel(options: HostOptions, listener: Listener): Promise<Channel> {
  const url = runtimeUrl(options);
  const closed = new AbortController();
  const died = (cause: string | undefined) =>
    listener.onDeath(
      new InferenceError("worker-died", `The worker died: ${cause}. The next call starts a new one.`),
    );
  let started = false;
  let stopWaiting = () => {};
  const waiting = new Promise<void>((resolve) => {
    stopWaiting = resolve;
  });
  const worker = await startWorker<Reply | Alive>(url, {
    onMessage(message) {
      started = true;
      stopWaiting();
      if (message.type === "alive") {
        if (message.lock) watchLock(message.lock, closed.signal, () => died("it was stopped"));
        return;
      }
      if (message.type !== "progress") worker.unref?.();
      listener.onReply(message);
    },
    onFailure(cause) {
      if (started) died(cause);
      else listener.onDeath(assetError(url, `cannot start as a worker${cause ? ` (${cause})` : ""}`));
    },
  });
  worker.postMessage({ type: "hello" } satisfies Hello);
  unlessStalled(url, waiting, (script) => checkScript(url, script)).catch(listener.onDeath);
  return {
    send(request, transfer) {
      worker.postMessage(request, transfer);
      // A Node process lives for as long as an answer is owed.
      if (request.type === "setup" || request.type === "call") worker.ref?.();
    },
    close() {
      stopWaiting();
      closed.abort();
      worker.terminate();
    },
  };
}

export function openChannel(options: HostOptions, listener: Listener): Promise<Channel> {
  return (runsInWorker(options) ? workerChannel : localChannel)(options, listener);
}
