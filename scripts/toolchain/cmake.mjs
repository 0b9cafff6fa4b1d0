import { join } from "node:path";
import { ensureCppTools } from "./cpp.mjs";
import { ensureEmscripten } from "./emscripten.mjs";
import { ensureFuzzCompiler } from "./fuzzer.mjs";
import { once, root, run, which } from "./shell.mjs";

async function buildTargets(name, settings, targets) {
  const folder = join(root, "build", name);
  const launcher = which("ccache")
    ? ["C", "CXX"].map((name) => `-DCMAKE_${name}_COMPILER_LAUNCHER=ccache`)
    : [];
  const args = [
    "-S",
    root,
    "-B",
    folder,
    "-G",
    "Ninja",
    ...(await ensureCppTools()),
    ...launcher,
    ...settings,
  ];
  await once(join(folder, ".configured"), args, () => run("cmake", [...args, "--log-level=WARNING"]));
  run("cmake", ["--build", folder, "--target", ...targets]);
  return folder;
}

/** Builds CMake targets with Emscripten, and returns the build folder. `SACCADE_QUICK=1` skips the slow optimiser. */
export async function buildWasm(...targets) {
  const toolchainFile = join(await ensureEmscripten(), "cmake/Modules/Platform/Emscripten.cmake");
  const quick = process.env.SACCADE_QUICK ? "ON" : "OFF";
  return buildTargets(
    "wasm",
    [`-DCMAKE_TOOLCHAIN_FILE=${toolchainFile}`, `-DSACCADE_QUICK=${quick}`],
    targets,
  );
}

/** Builds CMake targets for this machine, under AddressSanitizer and UBSan, and returns the build folder. */
export function buildNative(...targets) {
  return buildTargets("native", ["-DSACCADE_SANITIZE=ON"], targets);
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
