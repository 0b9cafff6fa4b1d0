#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { type Command, UsageError } from "./command.js";
import { bench } from "./commands/bench.js";
import { formats } from "./commands/formats.js";
import { fuse } from "./commands/fuse.js";
import { inspect } from "./commands/inspect.js";
import { predict } from "./commands/predict.js";
import { tiles } from "./commands/tiles.js";
import { printError, printLines, table } from "./terminal.js";

const COMMANDS = new Map<string, Command>(Object.entries({ predict, inspect, fuse, tiles, formats, bench }));

let writesFiles = false;
let outputFailed = false;

// A reader that has seen enough, such as `head`, is no failure, and no reason to leave files unwritten.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE" && !outputFailed) {
    outputFailed = true;
    process.exitCode = 1;
    printError(`saccade: The results cannot be written: ${error.message}`);
  }
  if (!writesFiles) process.exit();
});
process.stderr.on("error", () => {});

function printOverview(): void {
  const rows = [...COMMANDS].map(([name, { summary }]) => [name, summary]);
  printLines([
    "Usage: saccade COMMAND [OPTIONS]",
    "",
    ...table(rows, "  "),
    "",
    "`saccade COMMAND --help` lists a command's options.",
    "Exit codes: 0 done, 1 something failed, 2 wrong usage.",
  ]);
}

/** parseArgs takes the value in `--pixel-range -1,1` for a flag, unless an equals sign joins the two. */
function withNegativeValues(args: string[]): string[] {
  const isJoined = (index: number) =>
    /^--[\w-]+$/.test(args[index] ?? "") && /^-\.?\d/.test(args[index + 1] ?? "");
  return args.flatMap((arg, index) =>
    isJoined(index - 1) ? [] : isJoined(index) ? `${arg}=${args[index + 1]}` : arg,
  );
}

async function main([name = "", ...args]: string[]): Promise<number> {
  if (name === "--version" || name === "-v") {
    printLines(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
    return 0;
  }
  if (["", "help", "--help", "-h"].includes(name)) {
    printOverview();
    return name ? 0 : 2;
  }
  const command = COMMANDS.get(name);
  if (!command)
    throw new UsageError(
      `There is no command "${name}". The commands are ${[...COMMANDS.keys()].join(", ")}.`,
    );
  const options = { ...command.flags, help: { type: "boolean", short: "h" } } as const;
  const { values, positionals } = parseArgs({
    args: withNegativeValues(args),
    options,
    allowPositionals: true,
  });
  writesFiles = "out" in values;
  if (!values.help) return command.run(positionals, values);
  printLines(command.help.split("\n"));
  return 0;
}

const exitCode = await main(process.argv.slice(2)).catch((error) => {
  const misused = error instanceof UsageError || /^(ERR_PARSE_ARGS|invalid-option)/.test(error.code);
  printError(`saccade: ${error.message}${misused ? " See --help." : ""}`);
  return misused ? 2 : 1;
});
process.exitCode = exitCode || Number(outputFailed);
