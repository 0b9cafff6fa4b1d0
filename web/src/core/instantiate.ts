import createModule from "#glue";
import {
  type ErrorRecord,
  fatalError,
  InferenceError,
  isErrorRecord,
  lacksMemory,
  ModelLoadError,
  messageOf,
  outOfMemory,
  toRecord,
  type VisionError,
} from "../errors.js";
import { createMemory } from "./memory.js";
import type { CoreModule, Handle } from "./types.js";

export interface CompiledCore {
  module: WebAssembly.Module;
  shared: boolean;
}

/** One instance of the C++ core, with a memory of its own. */
export interface Core extends CoreModule {
  memory: WebAssembly.Memory;
  /** Turns whatever a call into the core threw into one of our errors, and leaves the core usable if it can be. */
  explain(thrown: unknown): ErrorRecord;
}

// As bindings/CMakeLists.txt declares: 4 MiB to 2 GiB.
const INITIAL_PAGES = 64;
const MAXIMUM_PAGES = 32768;

// In the order of ErrorKind.
const KINDS = [
  "ModelLoadError",
  "ImageLoadError",
  "InferenceError",
  "LabelMapError",
  "FusionError",
  "VisionError",
] as const;

async function startModule({ module, shared }: CompiledCore): Promise<Omit<Core, "explain">> {
  const memory = createMemory({ initial: INITIAL_PAGES, maximum: MAXIMUM_PAGES, shared });
  const core = await new Promise<CoreModule>((resolve, reject) => {
    createModule({
      wasmMemory: memory,
      printErr() {},
      instantiateWasm: (imports, done) => WebAssembly.instantiate(module, imports).then(done).catch(reject),
    }).then(resolve, reject);
  });
  return Object.assign(core, { memory });
}

function startError(thrown: unknown): VisionError {
  if (thrown instanceof RangeError || lacksMemory(thrown)) {
    const message = `WebAssembly cannot start: ${messageOf(thrown)}. Dispose of the tasks that are not in use.`;
    return new InferenceError("out-of-memory", message);
  }
  return new ModelLoadError(
    "asset-invalid",
    `The package's wasm file does not fit its script (${messageOf(thrown)}). \`assetsUrl\`, if set, must hold this ` +
      "version's files.",
  );
}

/** Rejects with one of our errors. */
export async function instantiateCore(compiled: CompiledCore): Promise<Core> {
  const core = await startModule(compiled).catch((thrown) => {
    throw startError(thrown);
  });
  const emptyStack = core.stackSave();

  function explain(thrown: unknown): ErrorRecord {
    if (isErrorRecord(thrown)) return toRecord(thrown);
    // An exception that leaves wasm skips the code that pops the stack.
    core.stackRestore(emptyStack);
    if (!(thrown instanceof WebAssembly.Exception)) return toRecord(fatalError(thrown));
    try {
      const { kind, code, message } = core.describeFailure(() => {
        throw thrown;
      });
      if (code === "out-of-memory") return toRecord(outOfMemory());
      return { name: KINDS[kind] ?? "InferenceError", code, message };
    } catch (again) {
      return toRecord(fatalError(again));
    }
  }

  return Object.assign(core, { explain });
}

/** Deletes a C++ object once `use` is done with it. */
export async function borrow<Owned extends Handle, Result>(
  handle: Owned,
  use: (handle: Owned) => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await use(handle);
  } finally {
    handle.delete();
  }
}
