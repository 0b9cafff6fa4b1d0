// The build puts this in the place of @litertjs/wasm-utils, whose loader needs `importScripts` or a document, looks
// for the wasm beside the glue, where bundlers do not leave it, and lets the runtime log to the console.
import { assetError, bytesOf, fetchWasm, StalledAssetError } from "../../../shared/assets.js";
import type { BackendFiles } from "../../../shared/backends.js";
import { fatalError, lacksMemory, messageOf } from "../../../shared/errors.js";
import { inNode, resolveInNode } from "../../../shared/platform.js";
import { loadGlue, type ModuleFactory } from "./glue.js";
import { litertMissing } from "./missing.js";

export const loader = {
  /** The URLs of the peer's files, by name. */
  files: {} as BackendFiles,
  /** What the runtime has logged as errors, until its user takes them out. */
  errors: [] as string[],
  /** Whether its memory was refused more room when it last asked. */
  starved: false,
};

function locate(file: string): string {
  if (!inNode) return loader.files[file] as string;
  try {
    return resolveInNode(`${LITERT.name}/wasm/${file}`);
  } catch {
    throw litertMissing();
  }
}

function log(line: string): void {
  if (line.startsWith("ERROR")) loader.errors.push(line);
}

/** LiteRT.js does not check its allocations: without memory it aborts with no reason, or writes to address 0. */
function watchGrowth({ exports }: WebAssembly.Instance): void {
  const memory = Object.values(exports).find((value) => value instanceof WebAssembly.Memory);
  Object.assign(memory as WebAssembly.Memory, {
    grow(pages: number) {
      loader.starved = true;
      const before = WebAssembly.Memory.prototype.grow.call(memory, pages);
      loader.starved = false;
      return before;
    },
  });
}

function instantiate(factory: ModuleFactory, binary: BufferSource): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const instantiateWasm = (imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) =>
      WebAssembly.instantiate(binary, imports)
        .then(({ instance }) => {
          watchGrowth(instance);
          done(instance);
        })
        .catch(reject);
    factory({ instantiateWasm, print: log, printErr: log }).then(resolve, reject);
  });
}

// An imported script is never freed, so a new instance comes from the factory that is there.
let factory: ModuleFactory | undefined;

/** LiteRT.js calls this with the name of the glue that suits the environment. */
export async function createWasmLib<Library>(
  Library: new (module: unknown) => Library,
  glueFile: string,
): Promise<Library> {
  const wasmUrl = locate(glueFile.replace(/js$/, "wasm"));
  const binary = await fetchWasm(wasmUrl, bytesOf).catch((error) => {
    if (error instanceof StalledAssetError) throw error;
    throw litertMissing(` If it is installed: ${messageOf(error)}`);
  });
  // Our copy of LiteRT.js's API fits only the wasm of its own release. No version is written in that, but sizes differ.
  if (!LITERT_WASM_SIZES.includes(binary.byteLength))
    throw litertMissing(` No other version works, and ${wasmUrl} is of another.`);
  factory ??= await loadGlue(locate(glueFile));
  const module = await instantiate(factory, binary).catch((error) => {
    throw lacksMemory(error) ? fatalError(error) : assetError(wasmUrl, `cannot start (${messageOf(error)})`);
  });
  return new Library(module);
}
