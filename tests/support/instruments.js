// Watches and harms the wasm memories of the thread that imports it, from outside the package. A page also puts it
// into the package's workers, and passes commands on to them.

const CORE_MAXIMUM_PAGES = 32768;
const inPage = typeof document !== "undefined";
const workerThreads = globalThis.process?.getBuiltinModule?.("worker_threads");

/** Oldest first. `owner` is "core", "onnxruntime" or "litert". */
const memories = [];
let faults = {};

const alive = () =>
  memories.flatMap(({ memory, owner }) => (memory.deref() ? [[memory.deref(), owner]] : []));

function note(memory, owner) {
  memories.push({ memory: new WeakRef(memory), owner });
  return memory;
}

WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
  construct(Memory, [limits]) {
    const owner = limits.maximum === CORE_MAXIMUM_PAGES ? "core" : "onnxruntime";
    // More than any engine allows, so that the error is the real one.
    const memory = new Memory(faults.noMemory === owner ? { ...limits, initial: 2 ** 17 } : limits);
    return limits.initial > 0 ? note(memory, owner) : memory;
  },
});

const { instantiate } = WebAssembly;
WebAssembly.instantiate = async (...parameters) => {
  const result = await instantiate(...parameters);
  const exported = Object.values((result.instance ?? result).exports);
  const own = exported.find((value) => value instanceof WebAssembly.Memory);
  if (own && !alive().some(([memory]) => memory === own)) note(own, "litert");
  return result;
};

const { grow } = WebAssembly.Memory.prototype;
WebAssembly.Memory.prototype.grow = function (pages) {
  const refused = alive().some(([memory, owner]) => memory === this && owner === faults.noGrowth);
  return grow.call(this, refused ? 2 ** 16 : pages);
};

/** A helper thread whose stack lies outside the memory traps in the first kernel that uses it. */
const misplaceStack = (job) => (faults.helperStack && job?.stack ? { ...job, stack: 2 ** 31 - 16 } : job);

/** The bytes up to the last one that was ever written, which shows a leak long before the memory has to grow. */
function touchedBytes({ buffer }) {
  return (new Int32Array(buffer).findLastIndex((word) => word !== 0) + 1) * 4;
}

const commands = {
  setFaults(wanted) {
    faults = wanted;
  },
  /** Wipes the newest memory of that owner, so that its code really traps, and goes on trapping. */
  wipe(owner) {
    const [memory] = alive().findLast((entry) => entry[1] === owner);
    new Uint8Array(memory.buffer).fill(0);
  },
  measure() {
    const sizes = alive().map(([memory]) => touchedBytes(memory));
    return { memories: sizes.length, wasmBytes: sizes.reduce((a, b) => a + b, 0) };
  },
};

/** The package's workers that run a runtime, oldest first. */
const runtimes = new Set();

function ask(worker, command, argument) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ command, argument }, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
  }).finally(() => port1.close());
}

/** The threads that Node runs now. */
export const nodeWorkers = new Set();

if (workerThreads) {
  workerThreads.Worker = class extends workerThreads.Worker {
    constructor(url, options) {
      const job = options.workerData?.["saccade-vision"];
      super(url, job ? { ...options, workerData: { "saccade-vision": misplaceStack(job) } } : options);
      nodeWorkers.add(this);
      this.on("exit", () => nodeWorkers.delete(this));
    }
  };
} else {
  const scripts = {};
  const withInstruments = (url) => {
    const source = `import "${location.origin}/project/tests/support/instruments.js"; import "${url}";`;
    scripts[url] ??= URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    return scripts[url];
  };
  globalThis.Worker = class extends Worker {
    constructor(url, options) {
      super(inPage && options?.name === "saccade-vision" ? withInstruments(url) : url, options);
    }
    postMessage(message, ...rest) {
      if (message.type === "setup") {
        runtimes.add(this);
        super.postMessage({ command: "setFaults", argument: faults });
      }
      super.postMessage(misplaceStack(message), ...rest);
    }
    terminate() {
      runtimes.delete(this);
      super.terminate();
    }
  };
  if (!inPage) {
    addEventListener("message", (event) => {
      if (!event.data.command) return;
      event.stopImmediatePropagation();
      const answer = commands[event.data.command](event.data.argument);
      event.ports[0]?.postMessage(answer);
    });
  }
}

/**
 * Sets the faults of every runtime, present and future. `noGrowth` and `noMemory` name an owner whose memories cannot
 * grow, or cannot be made. `helperStack` makes new helper threads trap.
 */
export async function setFaults(wanted = {}) {
  commands.setFaults(wanted);
  await Promise.all([...runtimes].map((worker) => ask(worker, "setFaults", wanted)));
}

/** Wipes the newest memory of an owner, in the newest worker or else on this thread. */
export async function wipe(owner, { worker }) {
  await (worker ? ask([...runtimes].at(-1), "wipe", owner) : commands.wipe(owner));
}

/** The wasm memories that are alive, here and in the workers. */
export async function measureWasm() {
  const all = [
    commands.measure(),
    ...(await Promise.all([...runtimes].map((worker) => ask(worker, "measure")))),
  ];
  const sum = (key) => all.reduce((total, each) => total + each[key], 0);
  return { memories: sum("memories"), wasmBytes: sum("wasmBytes") };
}
