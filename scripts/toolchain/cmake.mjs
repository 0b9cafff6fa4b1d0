import { join } from "node:path";
import { ensureCppTools } from "./cpp.mjs";
import { ensureEmscripten } from "./emscripten.mjs";
import { ensureFuzzCompiler } from "./fuzzer.mjs";
import { once, root, runAsync, sideBySide, which } from "./shell.mjs";

/** `settings` may still be on their way: the compiler and the libraries are then installed side by side. */
async function buildTargets(name, settings, targets) {
  const found = await sideBySide(settings, ensureCppTools());
  const folder = join(root, "build", name);
  const launcher = which("ccache")
    ? ["C", "CXX"].map((name) => `-DCMAKE_${name}_COMPILER_LAUNCHER=ccache`)
    : [];
  const args = ["-S", root, "-B", folder, "-G", "Ninja", ...launcher, ...found.flat()];
  await once(join(folder, ".configured"), args, () => runAsync("cmake", [...args, "--log-level=WARNING"]));
  await runAsync("cmake", ["--build", folder, "--target", ...targets]);
  return folder;
}

async function wasmSettings() {
  const toolchainFile = join(await ensureEmscripten(), "cmake/Modules/Platform/Emscripten.cmake");
  return [
    `-DCMAKE_TOOLCHAIN_FILE=${toolchainFile}`,
    `-DSACCADE_QUICK=${process.env.SACCADE_QUICK ? "ON" : "OFF"}`,
  ];
}

/** Builds CMake targets with Emscripten, and returns the build folder. `SACCADE_QUICK=1` skips the slow optimiser. */
export function buildWasm(...targets) {
  return buildTargets("wasm", wasmSettings(), targets);
}

/** Builds CMake targets for this machine under `sanitizers`, as -fsanitize= names them. Returns the build folder. */
export function buildNative(sanitizers, ...targets) {
  return buildTargets(sanitizers.replaceAll(",", "-"), [`-DSACCADE_SANITIZE=${sanitizers}`], targets);
}

/** Builds the libFuzzer program, and returns its path. */
export async function buildFuzzer() {
  const folder = await buildTargets(
    "fuzz",
    ["-DSACCADE_FUZZ=ON", ...(await ensureFuzzCompiler())],
    ["fuzzer"],
  );
  return join(folder, "tests/fuzz/fuzzer");
}
