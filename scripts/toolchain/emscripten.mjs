import { rmSync } from "node:fs";
import { join } from "node:path";
import { condaClient, condaEnvironment } from "./conda.mjs";
import { capture, once, runAsync, toolchain, which } from "./shell.mjs";

export const VERSION = "4.0.9";
const EMSDK = "https://github.com/emscripten-core/emsdk";

function installedEmscripten() {
  const config = which("em-config");
  if (!config || Number.parseInt(capture("emcc", ["-dumpversion"]), 10) < 4) return undefined;
  return { folder: capture(config, ["EMSCRIPTEN_ROOT"]).trim(), env: {} };
}

async function condaEmscripten() {
  const prefix = await condaEnvironment("emscripten", [`emscripten=${VERSION}`]);
  // The package pulls in binaryen 117, which rejects the flags that this Emscripten passes from -O2 on.
  const binaryen = await condaEnvironment("binaryen", ["binaryen=121"]);
  const env = { EM_BINARYEN_ROOT: binaryen, EMSDK_PYTHON: join(prefix, "bin/python3") };
  return { folder: join(prefix, `lib/emscripten-${VERSION}`), env };
}

/** Installs Emscripten with the emsdk of `repository` into the folder `sdk`. */
export async function emsdkEmscripten(repository, sdk) {
  await once(join(sdk, ".installed"), [VERSION], async () => {
    // An attempt that failed leaves a part of a clone, or of a download, behind.
    rmSync(sdk, { recursive: true, force: true });
    await runAsync("git", ["clone", "--quiet", "--depth=1", `--branch=${VERSION}`, repository, sdk]);
    for (const step of ["install", "activate"]) await runAsync(join(sdk, "emsdk"), [step, VERSION]);
  });
  return { folder: join(sdk, "upstream/emscripten"), env: {} };
}

/** Makes Emscripten 4 or later available to child processes, and returns its folder. */
export async function ensureEmscripten() {
  const { folder, env } =
    installedEmscripten() ??
    (await (condaClient ? condaEmscripten() : emsdkEmscripten(EMSDK, join(toolchain, "emsdk"))));
  Object.assign(process.env, env);
  return folder;
}
