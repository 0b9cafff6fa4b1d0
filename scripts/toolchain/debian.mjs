import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { capture, once, run, runAsync, toolchain, which } from "./shell.mjs";

export const hasApt = Boolean(which("apt-get"));

// Package lists of our own, so that neither root nor an earlier `apt-get update` is needed.
const aptFolder = join(toolchain, "apt");
const aptOptions = [
  `Dir::State::Lists=${aptFolder}/lists`,
  `Dir::Cache=${aptFolder}`,
  "APT::Sandbox::User=root",
].flatMap((setting) => ["-o", setting]);

function missingDependencies(packages) {
  const plan = capture("apt-get", [
    ...aptOptions,
    "install",
    "--simulate",
    "--no-install-recommends",
    ...packages,
  ]);
  return [...plan.matchAll(/^Inst (\S+)/gm)].map((match) => match[1]);
}

/** Unpacks Debian packages, with the dependencies that the system lacks, and returns their root folder. */
export async function debianPackages(name, packages) {
  const prefix = join(toolchain, name);
  await once(join(prefix, ".installed"), packages, () => {
    console.log(`Unpacking Debian's ${packages.join(", ")}`);
    const downloads = join(prefix, "downloads");
    for (const folder of [downloads, join(aptFolder, "lists/partial")])
      mkdirSync(folder, { recursive: true });
    run("apt-get", [...aptOptions, "-qq", "update"]);
    const wanted = new Set([...packages, ...missingDependencies(packages)]);
    run("apt-get", [...aptOptions, "-qq", "download", ...wanted], { cwd: downloads });
    for (const file of readdirSync(downloads)) run("dpkg", ["-x", join(downloads, file), prefix]);
    rmSync(downloads, { recursive: true });
  });
  return prefix;
}

/** Downloads a file from the pool of one of the system's own Debian mirrors into `folder`, and returns its path. */
export async function downloadFromDebian(poolPath, folder) {
  const file = join(folder, basename(poolPath));
  const targets = hasApt
    ? capture("apt-get", ["indextargets", "--no-release-info", "--format", "$(COMPONENT) $(REPO_URI)"])
    : "";
  for (const mirror of new Set(targets.match(/(?<=^main )\S+\/debian(-security)?\/$/gm))) {
    const args = [...aptOptions, "download-file", `${mirror}pool/${poolPath}`, file];
    try {
      await runAsync("/usr/lib/apt/apt-helper", args, { stdio: "ignore" });
      return file;
    } catch {
      // Security updates have a pool of their own, so the next mirror may have it.
    }
  }
  throw new Error(`no Debian mirror of this system serves ${poolPath}`);
}
