import { buildCommandLine } from "./build/package.mjs";
import { run } from "./toolchain/shell.mjs";

const cli = await buildCommandLine();
run(process.execPath, [cli, "predict", "models/sample.jpg", "--out", "output", "--threads", "1"]);
console.log("\nTo try it in a browser, with your own models, pictures and camera: npm run demo");
