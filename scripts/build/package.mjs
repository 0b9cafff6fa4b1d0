import {
  chmodSync,
  copyFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { buildWasm } from "../toolchain/cmake.mjs";
import { ensureNpmPackages } from "../toolchain/npm.mjs";
import { once, root, run, sideBySide } from "../toolchain/shell.mjs";
import { writeFacts } from "./facts.mjs";

function contentsUnder(folder) {
  const paths = readdirSync(folder, { recursive: true })
    .sort()
    .map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile()).flatMap((path) => [path, readFileSync(path)]);
}

/** Installs all that the build needs, and returns the folder in which it has built this wasm target. */
async function buildCore(target) {
  const [folder] = await sideBySide(buildWasm(target), ensureNpmPackages());
  return join(folder, "bindings");
}

/**
 * Fills `folder` with the bundles and with `wasmFiles`, which maps names there to paths, and then calls `finish`.
 * Does nothing if none of their inputs has changed.
 */
async function assemble(folder, glue, wasmFiles, finish) {
  writeFacts();
  const files = [glue, join(root, "package.json"), ...Object.values(wasmFiles)];
  const sources = [join(root, "web/src"), import.meta.dirname].flatMap(contentsUnder);

  await once(join(folder, ".built"), [...sources, ...files.map((file) => readFileSync(file))], async () => {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    for (const [name, path] of Object.entries(wasmFiles)) copyFileSync(path, join(folder, name));
    await (await import("./bundle.mjs")).bundle(glue, folder);
    chmodSync(join(folder, "cli.js"), 0o755);
    finish();
  });
}

/** Builds dist/, and redoes only what a change calls for. */
export async function buildPackage() {
  const built = await buildCore("wasm");
  const names = readdirSync(built).filter((name) => name.endsWith(".wasm"));
  const wasmFiles = Object.fromEntries(names.map((name) => [name, join(built, name)]));
  // This glue has every import that the other three builds have, and works on unshared memory too.
  await assemble(join(root, "dist"), join(built, "core-plain-threads.mjs"), wasmFiles, () =>
    run(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"]),
  );
}

/**
 * Builds only what the command line needs to run on one thread, which is much quicker the first time, and returns its
 * path. It lies apart from dist/, so that no incomplete package is ever tested or packed.
 */
export async function buildCommandLine() {
  const core = join(await buildCore("core-plain-single"), "core-plain-single");
  const folder = join(root, "build/start");
  // Plain SIMD also runs where Node asks for the relaxed build.
  const wasmFiles = { "core-plain-single.wasm": `${core}.wasm`, "core-relaxed-single.wasm": `${core}.wasm` };
  await assemble(join(folder, "dist"), `${core}.mjs`, wasmFiles, () => {
    for (const name of ["package.json", "models"])
      cpSync(join(root, name), join(folder, name), { recursive: true });
  });
  return join(folder, "dist/cli.js");
}
