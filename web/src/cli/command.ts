import type { parseArgs } from "node:util";

export type Flags = Record<string, { type: "string" | "boolean"; short?: string; multiple?: boolean }>;
export type FlagValues<Declared extends Flags> = ReturnType<
  typeof parseArgs<{ options: Declared; strict: true }>
>["values"];

export interface Command<Declared extends Flags = Flags> {
  /** One line for the list of commands. */
  summary: string;
  /** The whole of `--help`. */
  help: string;
  flags: Declared;
  /** Resolves to the exit code: 0, or 1 if some of the work failed. */
  run(positionals: string[], flags: FlagValues<Declared>): Promise<number>;
}

/** Keeps the types of a command's flags. */
export function defineCommand<const Declared extends Flags>(command: Command<Declared>): Command {
  return command as Command;
}

/** A mistake in the command line itself. The exit code is 2. */
export class UsageError extends Error {}

export function numberFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (text.trim() === "" || Number.isNaN(Number(text)))
    throw new UsageError(`--${name} must be a number, not "${text}".`);
  return Number(text);
}

/** Reads numbers between commas. */
export function numbersFlag<List extends readonly number[]>(
  name: string,
  text: string | undefined,
): List | undefined {
  return text
    ?.replace(/^\[(.*)\]$/, "$1")
    .split(",")
    .map((part) => numberFlag(name, part)) as List | undefined;
}

/** Reads `640` or `640x384` as a width and a height. */
export function sizeFlag(name: string, text: string | undefined): [number, number] | undefined {
  if (text === undefined) return undefined;
  const [, width, height = width] = /^(\d+)(?:[x×,](\d+))?$/i.exec(text) ?? [];
  if (!width) throw new UsageError(`--${name} must be a size such as 640 or 640x384, not "${text}".`);
  return [Number(width), Number(height)];
}
