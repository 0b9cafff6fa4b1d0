// A text file that is given as an option: class names, or a processor's config.

import { textOf } from "../../shared/text.js";
import type { FetchOptions, FileSource } from "../../shared/types.js";
import { readFile } from "./file-source.js";
import type { LoadedFile } from "./loaded-file.js";

/** For messages: a file that came as nameless bytes goes by the option that it was given as. */
export function nameOfOptionFile(source: unknown, { name, fileName }: LoadedFile, option: string): string {
  return fileName || "name" in Object(source) ? name : `\`${option}\``;
}

export const looksLikeHtml = (text: string) => /^\s*<(!doctype|html)/i.test(text);

export interface TextFormat<Value> {
  /** The option that the file was given as. */
  option: string;
  /** The code of the error for a file that is not text. */
  code?: string;
  parse(text: string, name: string): Value | Promise<Value>;
}

/** Only a file that has been parsed stays in the cache. */
export async function readTextFile<Value>(
  source: FileSource,
  { option, code, parse }: TextFormat<Value>,
  options: FetchOptions,
): Promise<Value> {
  const file = await readFile(source, "model", options);
  const name = nameOfOptionFile(source, file, option);
  let isGood = false;
  try {
    const value = await parse(await textOf(file.blob, name, code), name);
    isGood = true;
    return value;
  } finally {
    await file.settle?.(isGood);
  }
}
