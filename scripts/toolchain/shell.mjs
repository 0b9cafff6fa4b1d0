import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const toolchain = process.env.SACCADE_TOOLCHAIN ?? join(root, ".toolchain");

const failure = (command, args, cause) => new Error(`${[command, ...args].join(" ")} failed`, { cause });

/** Runs a command in the project's folder, and throws if it fails. */
export function run(command, args, options = {}) {
  const { status, error, stdout } = spawnSync(command, args, { cwd: root, stdio: "inherit", ...options });
  if (status !== 0) throw failure(command, args, error);
  return stdout;
}

/** As `run`, but lets other work go on meanwhile. */
export function runAsync(command, args, options = {}) {
  return new Promise((resolve, reject) => {
    spawn(command, args, { cwd: root, stdio: "inherit", ...options })
      .on("error", (error) => reject(failure(command, args, error)))
      .on("close", (status) => (status === 0 ? resolve() : reject(failure(command, args))));
  });
}

/** As `Promise.all`, but a failure waits for the others, so that no installer outlives the script. */
export async function sideBySide(...jobs) {
  await Promise.allSettled(jobs);
  return Promise.all(jobs);
}

export function capture(command, args, options = {}) {
  return run(command, args, { stdio: ["ignore", "pipe", "inherit"], encoding: "utf8", ...options });
}

/** The full path of the first of these programs that is on PATH. */
export function which(...names) {
  const folders = process.env.PATH.split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

export function prependPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}

/** Does `work` unless it has already succeeded for the same `inputs`. */
export async function once(stampFile, inputs, work) {
  const hash = createHash("sha256");
  for (const input of inputs) hash.update(input);
  const digest = hash.digest("hex");
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === digest) return;
  await work();
  mkdirSync(dirname(stampFile), { recursive: true });
  writeFileSync(stampFile, digest);
}
