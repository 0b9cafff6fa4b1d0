// Runs every test that needs no Python toolkit. Arguments choose among: native, wasm, vitest, other-node.
import { join } from "node:path";
import { buildPackage } from "./build/package.mjs";
import { ensureChromium, ensureFirefox, findWebKit } from "./toolchain/browser.mjs";
import { buildNative, buildWasm } from "./toolchain/cmake.mjs";
import { ensureOtherNode } from "./toolchain/node.mjs";
import { run } from "./toolchain/shell.mjs";

const steps = {
  async native() {
    run(join(await buildNative("core_tests"), "tests/cpp/core_tests"), ["--gtest_brief=1"]);
  },
  async wasm() {
    run(process.execPath, [
      join(await buildWasm("core_tests"), "tests/cpp/core_tests.cjs"),
      "--gtest_brief=1",
    ]);
  },
  async vitest() {
    await buildPackage();
    await ensureChromium();
    await ensureFirefox();
    if (!findWebKit())
      console.log("Skipped WebKit: it needs webkit2gtk-driver and xvfb. See docs/contributing.md.");
    run("npx", ["vitest", "run", "--project=!reference-*"]);
  },
  async "other-node"() {
    await buildPackage();
    const tests = [
      "detector",
      "model-files",
      "stream",
      "tflite",
      "exit",
      "crashes/worker-thread",
      "crashes/faults",
      "crashes/isolated",
      "cli.test",
    ];
    run(await ensureOtherNode(), [
      "node_modules/vitest/vitest.mjs",
      "run",
      "--project=node",
      "--project=threads-node",
      ...tests,
    ]);
  },
};

const wanted = process.argv.slice(2);
for (const name of wanted.length > 0 ? wanted : Object.keys(steps)) await steps[name]();
