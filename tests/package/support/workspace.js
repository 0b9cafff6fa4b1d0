// A user's project, outside this one so that nothing resolves to our own node_modules or sources.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ensureNpmPackages } from "../../../scripts/toolchain/npm.mjs";
import { once, root } from "../../../scripts/toolchain/shell.mjs";

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const apps = join(root, "tests/package/apps");
const workspace = join(
  tmpdir(),
  `saccade-vision-tests-${createHash("sha256").update(root).digest("hex").slice(0, 8)}`,
);

/** It has the package installed, and the sources of apps/project. The bundlers lie in the folder above. */
export const project = join(workspace, "project");
export const scratch = (name) => join(workspace, "scratch", name);

/** A user's shell has none of the variables that npm and vitest set. */
export function userEnvironment(extra) {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cafile))|VITEST|NODE_ENV$)/.test(name),
  );
  return { ...Object.fromEntries(kept), NEXT_TELEMETRY_DISABLED: "1", ...extra };
}

/** Resolves to what the command prints. */
export async function exec(command, args, { cwd = project, env } = {}) {
  const running = promisify(execFile)(command, args, { cwd, env: userEnvironment(env), maxBuffer: 2 ** 26 });
  const { stdout } = await running.catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout;
}

export async function installInEmptyFolder(cwd, packages, env) {
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, "package.json"), '{ "private": true, "type": "module" }');
  await exec("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", ...packages], { cwd, env });
  cpSync(join(apps, "project"), cwd, { recursive: true });
}

/** The code blocks of a language in a page of docs/. */
export function codeBlocks(page, language) {
  const text = readFileSync(join(root, "docs", page), "utf8");
  return [...text.matchAll(/^```(\w*)\n([^`]*(?:`(?!``)[^`]*)*)^```$/gm)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);
}

/** The packed package, which `prepareProject` makes. */
export const tarball = join(workspace, `${manifest.name}-${manifest.version}.tgz`);

/** Packs the built tree and installs it, unless this very build is there already. */
export async function prepareProject() {
  await once(join(workspace, "tools.stamp"), [readFileSync(join(apps, "package-lock.json"))], async () => {
    rmSync(workspace, { recursive: true, force: true });
    for (const file of ["package.json", "package-lock.json"]) cpSync(join(apps, file), join(workspace, file));
    await ensureNpmPackages(workspace);
  });
  const inputs = ["dist/.built", "models/codes.onnx", "models/sample.jpg"].map((file) =>
    readFileSync(join(root, file)),
  );
  await once(join(project, "installed.stamp"), inputs, async () => {
    await exec("npm", ["pack", "--ignore-scripts", "--pack-destination", workspace], { cwd: root });
    const peers = Object.keys(manifest.peerDependencies).map(
      (name) => `${name}@${manifest.devDependencies[name]}`,
    );
    await installInEmptyFolder(project, [tarball, ...peers]);
  });
  cpSync(join(apps, "project"), project, { recursive: true });
  writeFileSync(join(project, "recipes/plain.ts"), codeBlocks("video.md", "ts")[0]);
  writeFileSync(join(project, "recipes/Webcam.tsx"), codeBlocks("video.md", "tsx")[0]);
}
