import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, runAsync } from "./shell.mjs";

const packagesIn = (lockFile) =>
  existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, "utf8")).packages : {};

/** Installs a folder's locked npm packages unless they are there. Its scripts stay off: `prepare` would recurse. */
export async function ensureNpmPackages(folder = root) {
  const installed = packagesIn(join(folder, "node_modules/.package-lock.json"));
  // An optional package is left out on platforms that it is not for.
  const isMet = ([path, { version, optional }]) =>
    !path || (installed[path] ? installed[path].version === version : optional);
  if (Object.entries(packagesIn(join(folder, "package-lock.json"))).every(isMet)) return;
  await runAsync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: folder });
}
