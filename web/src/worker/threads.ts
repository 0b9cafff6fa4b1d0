// The builtin engine's helper threads: bare instances of the core on its shared memory.

import { inNode } from "../shared/platform.js";
import type { HelperJob, Setup } from "../shared/protocol.js";
import { type OwnWorker, startWorker } from "../shared/start-worker.js";
import type { ThreadPool } from "./core/bindings.js";
import type { Core } from "./core/instantiate.js";

const STACK_BYTES = 256 * 1024;
const START_TIMEOUT_MS = 3000;

interface HelperExports {
  _emscripten_stack_restore(pointer: number): void;
  saccade_serve(pool: number, index: number): void;
  saccade_abandon(pool: number): void;
}

/** Runs on the helper itself, and returns only when the pool stops. */
export async function runHelper(
  { module, memory, pool, index, stack }: HelperJob,
  report: (ready: boolean) => void,
): Promise<void> {
  const imports: WebAssembly.Imports = {};
  for (const { module: from, name, kind } of WebAssembly.Module.imports(module)) {
    imports[from] ??= {};
    // Kernels call nothing in JavaScript but the clock.
    imports[from][name] = kind === "memory" ? memory : () => performance.now();
  }
  const instance = await WebAssembly.instantiate(module, imports).catch(() => undefined);
  report(Boolean(instance));
  if (!instance) return;
  const exports = instance.exports as unknown as HelperExports;
  exports._emscripten_stack_restore(stack);
  try {
    exports.saccade_serve(pool, index);
  } catch {
    // The runtime waits for this thread's task, and takes no messages meanwhile.
    exports.saccade_abandon(pool);
  }
}

export class Threads {
  readonly pool: ThreadPool;
  /** How many were asked for, the calling thread included. */
  readonly wanted: number;
  /** How many of them run now. A helper that is late, or cannot start, costs only speed. */
  running = 1;
  /** Resolves once each helper runs, has failed, or is late. */
  readonly started: Promise<unknown>;
  private readonly helpers: Promise<OwnWorker>[] = [];

  /** The helpers start at once, while the model still downloads. */
  constructor(core: Core, setup: Setup) {
    this.pool = new core.ThreadPool();
    // Pages and worklets may not wait; they spin.
    if (inNode || "DedicatedWorkerGlobalScope" in globalThis) this.pool.letCallerBlock();
    this.wanted = Math.min(setup.threads, core.maxThreads);
    const starts = Array.from({ length: this.wanted - 1 }, (_, helper) => {
      const stack = (new core.Scratch(STACK_BYTES).address() + STACK_BYTES) & ~15;
      const { module } = setup.core;
      return this.start(setup.runtimeUrl, {
        module,
        memory: core.memory,
        pool: this.pool.address(),
        index: helper + 1,
        stack,
      });
    });
    this.started = Promise.all(starts);
  }

  stop(): void {
    for (const helper of this.helpers.splice(0)) helper.then((worker) => worker.terminate()).catch(() => {});
    // Last, because it may trap in a core that has crashed.
    this.pool.stop();
  }

  private start(url: string, job: HelperJob): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, START_TIMEOUT_MS);
      const settle = (ready: boolean) => {
        if (ready) this.running++;
        clearTimeout(timer);
        resolve();
      };
      const helper = startWorker(url, { onMessage: settle, onFailure: () => settle(false) });
      helper.then((worker) => worker.postMessage(job)).catch(() => settle(false));
      this.helpers.push(helper);
    });
  }
}
