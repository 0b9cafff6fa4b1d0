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
} from "../../shared/errors.js";
import type { CompiledCore, Handle, LocalCore } from "../../shared/local-core.js";
import type { CoreModule } from "./bindings.js";
import { createMemory } from "./memory.js";

/** One instance of the C++ core, with a memory of its own. */
export type Core = CoreModule & LocalCore;

type Bindings = Omit<Core, "explain" | "memory">;

// As bindings/CMakeLists.txt declares: 4 MiB to 2 GiB.
const INITIAL_PAGES = 64;
const MAXIMUM_PAGES = 32768;

async function startModule({ module, shared }: CompiledCore): Promise<Omit<Core, "explain">> {
  const memory = createMemory({ initial: INITIAL_PAGES, maximum: MAXIMUM_PAGES, shared });
  const core = await new Promise<Bindings>((resolve, reject) => {
    createModule<Bindings>({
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
      const { name, code, message } = core.describeFailure(() => {
        throw thrown;
      });
      if (code === "out-of-memory") return toRecord(outOfMemory());
      return { name, code, message };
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
