// The steps of `npm test` that run the GoogleTest suite in tests/cpp.
import { join } from "node:path";
import { buildNative, buildWasm } from "./toolchain/cmake.mjs";
import { run } from "./toolchain/shell.mjs";

const BRIEF = "--gtest_brief=1";

// Later releases have relaxed SIMD without a flag, and may refuse this one.
const RELAXED_SIMD = process.versions.node.startsWith("20.") ? ["--experimental-wasm-relaxed-simd"] : [];

export const cppSteps = {
  async native() {
    run(join(await buildNative("address,undefined", "tests_native"), "tests/cpp/tests_native"), [BRIEF]);
  },
  async threads() {
    run(join(await buildNative("thread", "tests_threads"), "tests/cpp/tests_threads"), [BRIEF]);
  },
  async wasm() {
    const folder = join(await buildWasm("tests_plain", "tests_relaxed"), "tests/cpp");
    run(process.execPath, [join(folder, "tests_plain.cjs"), BRIEF]);
    run(process.execPath, [...RELAXED_SIMD, join(folder, "tests_relaxed.cjs"), BRIEF]);
  },
};
