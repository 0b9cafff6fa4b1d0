// What a page and the runtime say to each other, whether the runtime is in a worker or on the same thread.

import type { ErrorRecord } from "./errors.js";
import type { Methods } from "./jobs.js";
import type { CompiledCore, LocalCore } from "./local-core.js";
import { inNode, nodeModule } from "./platform.js";
import type { Progress } from "./types.js";

/** The name of our workers, by which the runtime's script knows that it is one. */
export const WORKER_NAME = "saccade-vision";

export function inOwnWorker(): boolean {
  if (inNode) return nodeModule("worker_threads").workerData === WORKER_NAME;
  return globalThis.self?.name === WORKER_NAME && !globalThis.document;
}

export type Method = keyof Methods;
export type Arguments<Name extends Method> = Parameters<Methods[Name]>[0];
export type Answer<Name extends Method> = ReturnType<Methods[Name]>;

export interface Setup {
  core: CompiledCore;
  /** How many threads to try for, this one included. */
  threads: number;
  /** The runtime's own script, which helper threads run too. */
  runtimeUrl: string;
}

/** A helper thread's work: to serve the pool at `pool` on the stack that ends at `stack`. */
export interface HelperJob {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  pool: number;
  index: number;
  stack: number;
}

/**
 * One setup or call is in flight at a time, so messages need no ids. A setup is answered with false where its shared
 * memory is refused, and another may then follow.
 */
export type Request =
  | { type: "setup"; setup: Setup }
  | { type: "call"; method: Method; args: unknown }
  | { type: "abort" }
  | { type: "close" };

export type Reply =
  | { type: "progress"; progress: Progress }
  | { type: "answer"; value: unknown }
  | { type: "error"; error: ErrorRecord };

/** A worker's first message, which it gets before the core has compiled. */
export interface Hello {
  type: "hello";
}

/** Its answer. A web worker sends another once it holds the lock that it keeps for life. */
export interface Alive {
  type: "alive";
  lock?: string;
}

/** What dist/runtime.js exports, for a runtime on the caller's own thread. */
export interface RuntimeModule {
  serve(reply: (reply: Reply) => void): (request: Request) => void;
  instantiateCore(compiled: CompiledCore): Promise<LocalCore>;
}
