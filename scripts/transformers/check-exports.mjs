// Exports transformers with their own toolkits, and checks each on the builtin engine: its outputs against
// onnxruntime's, and its memory. Arguments narrow that to the files whose names hold one of them.
// It is no part of CI, as it downloads 600 MB of weights and takes minutes.
import { join } from "node:path";
import { buildPackage } from "../build/package.mjs";
import { pythonEnvironment, readRequirements } from "../toolchain/python.mjs";
import { root, run } from "../toolchain/shell.mjs";

const folder = join(root, ".cache/transformers");
const names = process.argv.slice(2);
const requirements = ["tests/reference", "scripts/transformers"].flatMap((place) =>
  readRequirements(`${place}/requirements.txt`),
);
const python = join(await pythonEnvironment("transformers", requirements), "python");

run(python, [join(import.meta.dirname, "export.py"), folder, ...names]);
run(python, [join(import.meta.dirname, "record.py"), folder]);
await buildPackage();
run(process.execPath, [join(import.meta.dirname, "compare.mjs"), folder, ...names]);
