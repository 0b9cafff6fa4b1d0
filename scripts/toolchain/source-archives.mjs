// Places that a library's source comes from. Each function returns a source: given an empty folder to work in, it
// resolves to the root of the unpacked tree.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { downloadFromDebian } from "./debian.mjs";
import { runAsync } from "./shell.mjs";

/** Returns the archive's one top folder. */
async function unpack(archive) {
  const folder = `${archive}.unpacked`;
  mkdirSync(folder);
  // Unlike tar, CMake needs no other program for xz.
  await runAsync("cmake", ["-E", "tar", "xf", archive], { cwd: folder });
  return join(folder, readdirSync(folder)[0]);
}

export const upstream = (url) => async (scratch) => {
  const archive = join(scratch, "upstream");
  const response = await fetch(url).catch(({ cause, message }) => {
    throw new Error(`${url}: ${cause?.message ?? message}`);
  });
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  writeFileSync(archive, Buffer.from(await response.arrayBuffer()));
  return unpack(archive);
};

/** `path` is below the pool of the system's own Debian mirror. */
export const debianArchive = (path) => async (scratch) => unpack(await downloadFromDebian(path, scratch));
