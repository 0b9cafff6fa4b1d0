// The engine with no task around it. CMakeLists.txt links the objects that ship into these modules.
import createModule from "../../../build/wasm/tests/reference/engine/engine-plain.mjs";
import { inBrowser, projectFile, readBytes, readJson, referenceFile } from "../../support/env.js";

// Node 20 has no relaxed SIMD. Between them, Node and Chromium run each kind of kernels once.
export const build = inBrowser ? "relaxed" : "plain";

export async function loadCore() {
  const module = await WebAssembly.compile(
    await readBytes(projectFile(`build/wasm/tests/reference/engine/engine-${build}.wasm`)),
  );
  return createModule({
    wasmMemory: new WebAssembly.Memory({ initial: 64, maximum: 32768 }),
    instantiateWasm: (imports, done) => WebAssembly.instantiate(module, imports).then(done),
  });
}

/** The cases that cases.py wrote under this name, and their bytes. */
export const readCases = (name) =>
  Promise.all([readJson(referenceFile(`${name}.json`)), readBytes(referenceFile(`${name}.bin`))]);
