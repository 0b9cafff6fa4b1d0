// Runs every test that needs no Python toolkit. Arguments choose among: native, threads, wasm, vitest, other-node.
import { buildPackage } from "./build/package.mjs";
import { cppSteps } from "./test-cpp.mjs";
import { ensureChromium, ensureFirefox, findWebKit } from "./toolchain/browser.mjs";
import { ensureOtherNode } from "./toolchain/node.mjs";
import { run } from "./toolchain/shell.mjs";

const steps = {
  ...cppSteps,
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
