import { join } from "node:path";
import { once, runAsync, toolchain, which } from "./shell.mjs";

export const condaClient = which("micromamba", "mamba", "conda");

/** Installs conda-forge packages into a folder of their own, and returns that folder. */
export async function condaEnvironment(name, packages) {
  const prefix = join(toolchain, name);
  await once(join(prefix, ".installed"), packages, () => {
    console.log(`Installing ${packages.join(", ")} from conda-forge`);
    return runAsync(condaClient, [
      "create",
      "-y",
      "-q",
      "-p",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      ...packages,
    ]);
  });
  return prefix;
}
