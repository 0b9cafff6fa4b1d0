// The builtin engine's helper threads: bare instances of the core on its shared memory.
import type { Core } from "../core/instantiate.js";
import type { ThreadPool } from "../core/types.js";
import { type HelperJob, type Setup, WORKER_NAME } from "../host/protocol.js";
import { startWorker } from "../host/start-worker.js";
import { inNode, nodeModule } from "../platform.js";

const STACK_BYTES = 256 * 1024;
const START_TIMEOUT_MS = 3000;

interface Helper {
  terminate(): unknown;
}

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

async function spawn(url: string, job: HelperJob, settle: (ready: boolean) => void): Promise<Helper> {
  if (inNode) {
    const { Worker } = nodeModule("worker_threads");
    const worker = new Worker(new URL(url), { workerData: { [WORKER_NAME]: job }, execArgv: [] });
    worker.once("message", settle);
    for (const end of ["error", "exit"]) worker.on(end, () => settle(false));
    worker.unref();
    return worker;
  }
  const worker = await startWorker(url);
  worker.onmessage = ({ data }) => settle(data);
  worker.onerror = (event) => {
    event.preventDefault();
    settle(false);
  };
  worker.postMessage(job);
  return worker;
}

export class Threads {
  readonly pool: ThreadPool;
  /** How many were asked for, the calling thread included. */
  readonly wanted: number;
  /** How many of them run. A helper that cannot start costs only speed. */
  readonly started: Promise<number>;
  private readonly helpers: Promise<Helper>[] = [];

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
    this.started = Promise.all(starts).then((ready) => 1 + ready.filter(Boolean).length);
  }

  stop(): void {
    for (const helper of this.helpers.splice(0)) helper.then((worker) => worker.terminate()).catch(() => {});
    // Last, because it may trap in a core that has crashed.
    this.pool.stop();
  }

  private start(url: string, job: HelperJob): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, START_TIMEOUT_MS, false);
      const settle = (ready: boolean) => {
        clearTimeout(timer);
        resolve(ready);
      };
      const helper = spawn(url, job, settle);
      helper.catch(() => settle(false));
      this.helpers.push(helper);
    });
  }
}
