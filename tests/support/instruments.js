// Watches and harms the wasm memories of the thread that imports it, from outside the package. A test's thread also
// puts it into the package's workers, and passes commands on to them.

const CORE_INITIAL_PAGES = 64;
const WORKER_NAME = "saccade-vision";
const workerThreads = globalThis.process?.getBuiltinModule?.("worker_threads");
const inOurWorker = (workerThreads ? workerThreads.workerData : self.name) === WORKER_NAME;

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
    const owner = limits.initial === CORE_INITIAL_PAGES ? "core" : "onnxruntime";
    const refused = faults.noMemory === owner || (limits.shared && limits.maximum > faults.sharedPages);
    // More than any engine allows, so that the error is the real one.
    const memory = new Memory(refused ? { ...limits, initial: 2 ** 17 } : limits);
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

/** Keeps this thread busy until a new worker has answered, and makes it collect its garbage all the while. */
function makeGarbage() {
  for (const start = Date.now(); Date.now() - start < 1000; ) new ArrayBuffer(30e6);
}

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
  exit: () => process.exit(),
  throw: () => void setTimeout(() => JSON.parse("")),
  measure() {
    const sizes = alive().map(([memory]) => touchedBytes(memory));
    return { memories: sizes.length, wasmBytes: sizes.reduce((a, b) => a + b, 0) };
  },
};

/** The package's workers that run a runtime, oldest first. */
const runtimes = new Set();

function ask(worker, command, argument) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ command, argument, port: port2 }, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
  }).finally(() => port1.close());
}

const scripts = {};

function withInstruments(url) {
  const own = workerThreads ? import.meta.url : `${location.origin}/project/tests/support/instruments.js`;
  const source = `import "${own}"; import "${url}";`;
  if (workerThreads) return new URL(`data:text/javascript,${encodeURIComponent(source)}`);
  scripts[url] ??= URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  return scripts[url];
}

/** The threads that this thread of Node has started, and that still run. */
export const nodeWorkers = new Set();

const scope = workerThreads ?? globalThis;
scope.Worker = class extends scope.Worker {
  constructor(url, options) {
    const isOurs = (options?.workerData ?? options?.name) === WORKER_NAME;
    super(isOurs && !inOurWorker ? withInstruments(url) : url, options);
    if (!workerThreads) return;
    nodeWorkers.add(this);
    this.on("exit", () => {
      nodeWorkers.delete(this);
      runtimes.delete(this);
    });
  }
  postMessage(message, ...rest) {
    if (message.type === "setup") {
      runtimes.add(this);
      super.postMessage({ command: "setFaults", argument: faults });
    }
    if (faults.collectAtThreadStart && Object.values(message).includes("load")) setTimeout(makeGarbage);
    super.postMessage(misplaceStack(message), ...rest);
  }
  terminate() {
    runtimes.delete(this);
    return super.terminate();
  }
};

if (inOurWorker) {
  (workerThreads?.parentPort ?? self).addEventListener("message", (event) => {
    const { command, argument, port } = event.data;
    if (!command) return;
    event.stopImmediatePropagation();
    const answer = commands[command](argument);
    port?.postMessage(answer);
  });
}

/**
 * Sets the faults of every runtime, present and future. `noGrowth` and `noMemory` name an owner whose memories cannot
 * grow, or cannot be made. `sharedPages` is the largest maximum of a shared memory. `helperStack` makes
 * new helper threads trap. `collectAtThreadStart` collects garbage while onnxruntime waits for a thread.
 */
export async function setFaults(wanted = {}) {
  commands.setFaults(wanted);
  await Promise.all([...runtimes].map((worker) => ask(worker, "setFaults", wanted)));
}

/** Wipes the newest memory of an owner, in the newest worker or else on this thread. */
export async function wipe(owner, { worker }) {
  await (worker ? ask([...runtimes].at(-1), "wipe", owner) : commands.wipe(owner));
}

/** Ends the newest of Node's workers from inside, by "exit" or by "throw", and leaves it deaf until then. */
export function killWorker(command) {
  const worker = [...runtimes].at(-1);
  worker.postMessage({ command });
  worker.postMessage = () => {};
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
