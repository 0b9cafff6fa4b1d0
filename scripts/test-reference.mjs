// Compares with the Python toolkits. Each tests/reference/make_NAME.py writes its reference files to the folder that
// it is given, .cache/reference/NAME, and runs again only when it changes. Arguments narrow the run to those NAMEs.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildPackage } from "./build/package.mjs";
import { ensureChromium } from "./toolchain/browser.mjs";
import { buildWasm } from "./toolchain/cmake.mjs";
import { pythonEnvironment, readRequirements } from "./toolchain/python.mjs";
import { once, root, run } from "./toolchain/shell.mjs";

const folder = join(root, "tests/reference");
const wanted = process.argv.slice(2);
const requirements = readRequirements("tests/reference/requirements.txt");

await buildPackage();
await buildWasm("engine_modules");
await ensureChromium();
process.env.SACCADE_PYTHON = join(await pythonEnvironment("reference", requirements), "python");

/** A script's source, with that of the modules beside it that it imports. engine/ counts as a whole. */
function sourcesOf(file) {
  const source = readFileSync(join(folder, file), "utf8");
  const imported = [...source.matchAll(/^(?:from|import) (\w+)/gm)].map((match) => `${match[1]}.py`);
  const beside = imported.filter((name) => readdirSync(folder).includes(name)).flatMap(sourcesOf);
  const engine = imported.includes("engine.py") ? readdirSync(join(folder, "engine")) : [];
  const modules = engine.filter((name) => name.endsWith(".py"));
  return [source, ...beside, ...modules.map((name) => readFileSync(join(folder, "engine", name), "utf8"))];
}

for (const file of readdirSync(folder)) {
  const name = /^make_(\w+)\.py$/.exec(file)?.[1];
  if (!name || (wanted.length > 0 && !wanted.includes(name))) continue;
  const output = join(root, ".cache/reference", name);
  await once(
    join(output, ".made"),
    [...sourcesOf(file), ...requirements, process.env.SACCADE_DATA ?? "", process.env.SACCADE_LONG ?? ""],
    () => {
      console.log(`Running tests/reference/${file}`);
      mkdirSync(output, { recursive: true });
      run(process.env.SACCADE_PYTHON, [join(folder, file), output], { cwd: output });
    },
  );
}

run("npx", ["vitest", "run", "--project=reference-*", ...wanted]);
