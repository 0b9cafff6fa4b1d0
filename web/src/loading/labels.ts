// From the `labels` option, which may name a file, to names by id.
import type { LabelEntries } from "../core/types.js";
import { LabelMapError, messageOf } from "../errors.js";
import { classOf } from "../platform.js";
import type { FetchOptions, FileSource, Labels } from "../types.js";
import { isFileSource, readFile } from "./file-source.js";
import { looksLikeHtml, nameOfOptionFile, namesOnLines, textOf } from "./text.js";

function refuse(problem: string, cause?: unknown): never {
  throw new LabelMapError("labels-invalid", problem, { cause });
}

/** A list that the caller has split from a text file reads the same with a byte-order mark, CRLF and blank last lines. */
function cleanList(names: string[]): string[] {
  const cleaned = names.map((name) => name.replace(/^\uFEFF|\r$/g, ""));
  while (cleaned.at(-1)?.trim() === "") cleaned.pop();
  return cleaned;
}

function toEntries(labels: object, name: string): LabelEntries {
  const given = classOf(labels) === "Map" ? [...(labels as Map<number, string>)] : Object.entries(labels);
  if (!given.every(([id, label]) => /^\d{1,9}$/.test(String(id)) && /^(string|number)$/.test(typeof label)))
    refuse(`${name} must be an array of names, or a map from class ids to names.`);
  const entries = Array.isArray(labels)
    ? [...cleanList(Array.from(labels, (label) => String(label ?? ""))).entries()]
    : given.map(([id, label]): [number, string] => [Number(id), String(label)]);
  return entries.length > 0 ? entries : refuse(`${name} holds no names.`);
}

function parse(text: string, name: string): object {
  if (looksLikeHtml(text)) refuse(`${name} is an HTML page. Check that the file is published.`);
  // A first name such as "[background]" does not start like a JSON list of names.
  if (!/^\s*[[{]\s*["'[\]{}]/.test(text) && !/\.json$/i.test(name)) return namesOnLines(text);
  try {
    return Object(JSON.parse(text));
  } catch (cause) {
    return refuse(`${name} is not JSON: ${messageOf(cause)}`, cause);
  }
}

async function readLabelFile(source: FileSource, { cache, signal }: FetchOptions): Promise<LabelEntries> {
  const unreadable = (cause: unknown) => {
    signal?.throwIfAborted();
    return refuse(`The labels cannot be read. ${messageOf(cause)}`, cause);
  };
  const file = await readFile(source, "model", { cache, signal }).catch(unreadable);
  const name = nameOfOptionFile(source, file, "labels");
  let entries: LabelEntries | undefined;
  try {
    entries = toEntries(parse(await textOf(file.blob, name).catch(unreadable), name), name);
    return entries;
  } finally {
    await file.settle?.(entries !== undefined);
  }
}

export async function readLabels(
  labels: Labels | undefined,
  options: FetchOptions,
): Promise<LabelEntries | "coco" | undefined> {
  if (!labels) return undefined;
  if (labels === "coco") return "coco";
  return isFileSource(labels) ? readLabelFile(labels, options) : toEntries(labels, "`labels`");
}
