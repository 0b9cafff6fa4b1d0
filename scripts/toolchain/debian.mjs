import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { capture, once, run, toolchain, which } from "./shell.mjs";

export const hasApt = Boolean(which("apt-get"));

// Package lists of our own, so that neither root nor an earlier `apt-get update` is needed.
const aptFolder = join(toolchain, "apt");
const asOptions = (settings) => settings.flatMap((setting) => ["-o", setting]);
const aptOptions = asOptions([
  `Dir::State::Lists=${aptFolder}/lists`,
  `Dir::Cache=${aptFolder}`,
  "APT::Sandbox::User=root",
]);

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

/** Unpacks Debian source packages, with Debian's fixes applied, each into a folder of its name. Returns their parent. */
export async function debianSources(name, packages) {
  const prefix = join(toolchain, name);
  await once(join(prefix, ".installed"), packages, () => {
    console.log(`Unpacking the source of Debian's ${packages.join(", ")}`);
    const downloads = join(prefix, "downloads");
    rmSync(prefix, { recursive: true, force: true });
    mkdirSync(join(downloads, "lists/partial"), { recursive: true });
    // Few systems list sources, so they are taken from wherever the system's own packages come from.
    const format = "$(ORIGIN) deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)";
    const targets = capture("apt-get", [...aptOptions, "indextargets", "--format", format]);
    const list = join(downloads, "sources.list");
    writeFileSync(list, [...new Set(targets.match(/(?<=^(Debian|Ubuntu) ).* main$/gm))].join("\n"));
    const options = [
      ...aptOptions,
      ...asOptions([
        `Dir::State::Lists=${downloads}/lists`,
        `Dir::Cache=${downloads}`,
        `Dir::Etc::SourceList=${list}`,
        "Dir::Etc::SourceParts=-",
      ]),
    ];
    run("apt-get", [...options, "-qq", "update"]);
    run("apt-get", [...options, "-qq", "source", "--download-only", ...packages], { cwd: downloads });
    for (const file of readdirSync(downloads).filter((file) => file.endsWith(".dsc")))
      run("dpkg-source", ["-q", "--no-copy", "-x", join(downloads, file), join(prefix, file.split("_")[0])]);
    rmSync(downloads, { recursive: true });
  });
  return prefix;
}
