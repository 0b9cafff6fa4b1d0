import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from "node:fs";
import { join } from "node:path";

/** Copies the files that a release uses out of its tree, and returns their hash. */
function copyUsedFiles(tree, files, target) {
  const paths = readdirSync(tree, { recursive: true }).filter((path) => files.test(path));
  const hash = createHash("sha256");
  for (const path of paths.sort()) {
    const contents = readFileSync(join(tree, path));
    hash.update(`${path} ${contents.length}\n`).update(contents);
    cpSync(join(tree, path), join(target, path));
  }
  return hash.digest("hex");
}

/** `folder` appears whole and checked, or not at all. */
async function install(source, { files, sha256 }, folder) {
  const scratch = mkdtempSync(`${folder}.partial-`);
  try {
    const used = join(scratch, "used");
    const found = copyUsedFiles(await source(scratch), files, used);
    if (found !== sha256) throw new Error(`its files have the hash ${found}, not ${sha256}`);
    renameSync(used, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Installs a library's pinned release under `parent`, from the first source that serves it. Returns its folder. */
export async function ensureLibrary(name, release, parent) {
  const folder = join(parent, `${name}-${release.version}-${release.sha256.slice(0, 8)}`);
  if (existsSync(folder)) return folder;

  mkdirSync(parent, { recursive: true });
  const failures = [];
  for (const source of release.sources) {
    try {
      await install(source, release, folder);
      console.log(`Installed ${name} ${release.version}`);
      return folder;
    } catch (error) {
      failures.push(`  ${error.message}`);
    }
  }
  throw new Error(
    `No source has ${name} as scripts/toolchain/library-pins.mjs pins it:\n${failures.join("\n")}`,
  );
}
