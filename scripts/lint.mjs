// The formatters, linters and type checkers. Arguments choose among: js, python, cpp-format, cpp-tidy.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { buildPackage } from "./build/package.mjs";
import { ensureEmscripten } from "./toolchain/emscripten.mjs";
import { pythonEnvironment } from "./toolchain/python.mjs";
import { capture, root, run } from "./toolchain/shell.mjs";

await buildPackage();
const tools = await pythonEnvironment("lint", [
  "clang-format==21.1.2",
  "clang-tidy==22.1.8",
  "ruff==0.17.8",
  "mypy==2.5.0",
]);

const tracked = (...patterns) =>
  capture("git", ["ls-files", "--cached", "--others", "--exclude-standard", ...patterns])
    .trim()
    .split("\n");

/** Our own translation units, most of which hold a whole folder. Of one that is compiled twice, the last. */
function translationUnits() {
  const commands = JSON.parse(readFileSync(join(root, "build/wasm/compile_commands.json"), "utf8"));
  const ours = commands.filter(({ command }) => !/CMakeFiles\/(png|googletest)\.dir/.test(command));
  return [...new Map(ours.map((unit) => [unit.file, unit])).values()];
}

/** Reads each unit as Emscripten would, with the build's own flags. */
async function clangTidy() {
  const emscriptenFlags = capture(join(await ensureEmscripten(), "em++"), ["--cflags", "-fwasm-exceptions"])
    .trim()
    .split(/\s+/);
  const units = translationUnits();
  const failed = [];
  async function work() {
    for (let unit = units.pop(); unit; unit = units.pop()) {
      const flags = unit.command
        .match(/-isystem \S+|(?<= )-(?:I|D|std=|m|fwasm)\S+/g)
        .flatMap((flag) => flag.split(" "));
      // Tests seed their generators on purpose, and keep their fixtures in globals.
      const isTest = relative(root, unit.file).includes("tests/");
      const checks = isTest
        ? ["--checks=-bugprone-random-generator-seed,-bugprone-throwing-static-initialization"]
        : [];
      await promisify(execFile)(
        join(tools, "clang-tidy"),
        ["--quiet", ...checks, unit.file, "--", ...emscriptenFlags, ...flags],
        { cwd: root },
      ).catch((error) => {
        console.error(error.stdout || error.message);
        failed.push(unit.file);
      });
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failed.length > 0) throw new Error(`clang-tidy failed on ${failed.join(", ")}`);
}

const steps = {
  js() {
    run("npx", ["biome", "ci", "--error-on-warnings"]);
    for (const project of tracked("tsconfig.json", "web/*/tsconfig.json"))
      run("npx", ["tsc", "--noEmit", "-p", project]);
  },
  python() {
    run(join(tools, "ruff"), ["format", "--check"]);
    run(join(tools, "ruff"), ["check"]);
    // The toolkits that these scripts import are not installed here, so their types count as unknown.
    const unknownImports = [
      "--ignore-missing-imports",
      "--allow-subclassing-any",
      "--allow-untyped-decorators",
      "--no-warn-return-any",
      "--no-warn-unused-ignores",
    ];
    for (const folder of new Set(tracked("scripts/*.py", "bench/*.py").map((file) => join(file, "..")))) {
      run(join(tools, "mypy"), ["--strict", ...unknownImports, folder]);
    }
  },
  "cpp-format": () => run(join(tools, "clang-format"), ["--dry-run", "--Werror", ...tracked("*.cpp", "*.h")]),
  "cpp-tidy": clangTidy,
};

const wanted = process.argv.slice(2);
for (const name of wanted.length > 0 ? wanted : Object.keys(steps)) await steps[name]();
