import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ensureLibrary } from "./libraries.mjs";
import { PINS } from "./library-pins.mjs";
import { pythonEnvironment } from "./python.mjs";
import { once, prependPath, runAsync, toolchain, which } from "./shell.mjs";

/** Generated code needs the headers of the very release that generated it, so both come from one source. */
async function ensureSchemaCompiler(flatbuffers) {
  const source = join(import.meta.dirname, "schema_compiler.cpp");
  const program = `${flatbuffers}-schema-compiler`;
  const flags = ["-std=c++20", "-w", `-I${flatbuffers}`, `-I${flatbuffers}/include`];
  await once(`${program}.built`, [readFileSync(source)], () =>
    runAsync(process.env.CXX ?? "c++", [...flags, source, "-o", program]),
  );
  return program;
}

export async function ensureCMake() {
  if (!which("cmake") || !which("ninja")) {
    prependPath(await pythonEnvironment("cmake", ["cmake==3.31.6", "ninja==1.11.1.4"]));
  }
}

/** Makes CMake, Ninja and the C++ libraries available, and returns the CMake arguments that find them. */
export async function ensureCppTools() {
  await ensureCMake();
  const paths = {};
  for (const [name, release] of Object.entries(PINS))
    paths[name] = await ensureLibrary(name, release, join(toolchain, "cpp"));
  paths.schema_compiler = await ensureSchemaCompiler(paths.flatbuffers);
  return Object.entries(paths).map(([name, path]) => `-DSACCADE_${name.toUpperCase()}=${path}`);
}
