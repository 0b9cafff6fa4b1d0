// From the `labels` option, which may name a file, to the list or map that the core reads.
import { importOwnModule } from "../../shared/assets.js";
import type { GivenLabels } from "../../shared/core-values.js";
import { LabelMapError, ModelLoadError, messageOf } from "../../shared/errors.js";
import { namesOnLines } from "../../shared/label-lines.js";
import { classOf } from "../../shared/platform.js";
import type { FetchOptions, FileSource, HostOptions, Labels } from "../../shared/types.js";
import { isFileSource } from "./file-source.js";
import { blamesHosting } from "./model-source.js";
import { looksLikeHtml, readTextFile } from "./text-file.js";

type Options = FetchOptions & HostOptions;

function refuse(problem: string, cause?: unknown): never {
  throw new LabelMapError("labels-invalid", problem, { cause });
}

/** A list that the caller has split from a text file reads the same with a byte-order mark, CRLF and blank last lines. */
function cleanList(names: string[]): string[] {
  const cleaned = names.map((name) => name.replace(/^\uFEFF|\r$/g, ""));
  while (cleaned.at(-1)?.trim() === "") cleaned.pop();
  return cleaned;
}

function toJson(labels: object, name: string): string {
  const given = classOf(labels) === "Map" ? [...(labels as Map<number, string>)] : Object.entries(labels);
  if (!given.every(([id, label]) => /^\d{1,9}$/.test(String(id)) && /^(string|number)$/.test(typeof label)))
    refuse(`${name} must be an array of names, or a map from class ids to names.`);
  const names = Array.isArray(labels)
    ? cleanList(Array.from(labels, (label) => String(label ?? "")))
    : Object.fromEntries(given.map(([id, label]) => [id, String(label)]));
  return Object.keys(names).length > 0 ? JSON.stringify(names) : refuse(`${name} holds no names.`);
}

/** Ultralytics' data.yaml and metadata.yaml. Every value is read as text, so that a class may be called "no". */
async function namesInYaml(text: string, name: string, { assetsUrl }: Options): Promise<object> {
  const yaml = await importOwnModule<typeof import("./yaml.js")>(
    "yaml.js",
    new URL("./yaml.js", import.meta.url),
    assetsUrl,
  );
  let parsed: { names?: unknown; nc?: unknown };
  try {
    const lines = text.replace(/\r\r?\n?/g, "\n");
    parsed = Object(yaml.parse(lines, { schema: "failsafe", uniqueKeys: false, logLevel: "error" }));
  } catch (cause) {
    return refuse(`${name} is not YAML: ${messageOf(cause).split(":\n")[0]}`, cause);
  }
  const isBare = Object.keys(parsed).every((key) => /^\d+$/.test(key));
  const names = isBare ? parsed : parsed.names;
  if (typeof names !== "object" || !names) return refuse(`${name} has no list or map called \`names\`.`);
  const count = Object.keys(names).length;
  if (parsed.nc && Number(parsed.nc) !== count)
    refuse(`${name} has ${count} names, but its \`nc\` is ${parsed.nc}.`);
  return names;
}

/** Gives JSON, or a Python literal. */
async function parse(text: string, name: string, options: Options): Promise<string> {
  if (looksLikeHtml(text)) refuse(`${name} is an HTML page. Check that the file is published.`);
  // A first name such as "[background]" does not start like a list of names.
  if (/^\s*([[{]\s*["'[\]{}]|\{\s*\d+\s*:)/.test(text) || /\.json$/i.test(name)) {
    let parsed: { names?: object };
    try {
      parsed = Object(JSON.parse(text));
    } catch (cause) {
      const isPython = /^\s*[[{]\s*['\d]/.test(text) || /,\s*[\]}]\s*$/.test(text);
      return isPython ? text : refuse(`${name} is not JSON: ${messageOf(cause)}`, cause);
    }
    return toJson(typeof parsed.names === "object" && parsed.names ? parsed.names : parsed, name);
  }
  if (/\.ya?ml$/i.test(name) || /^(names|nc|train|val|path) *:(\s|$)/m.test(text))
    return toJson(await namesInYaml(text, name, options), name);
  if (/^item *\{/m.test(text))
    refuse(
      `${name} is a TensorFlow label map, whose ids start at 1. Give its names one on each line, from class 0.`,
    );
  return toJson(namesOnLines(text, name), name);
}

async function readLabelFile(source: FileSource, options: Options): Promise<GivenLabels> {
  const { cache, signal } = options;
  const format = {
    option: "labels",
    parse: async (text: string, name: string) => ({ name, text: await parse(text, name, options) }),
  };
  return readTextFile(source, format, { cache, signal }).catch((cause) => {
    const isAboutTheFile = cause instanceof ModelLoadError && !blamesHosting(cause);
    if (isAboutTheFile && !signal?.aborted) refuse(`The labels cannot be read. ${cause.message}`, cause);
    throw cause;
  });
}

export async function readLabels(
  labels: Labels | undefined,
  options: Options,
): Promise<GivenLabels | undefined> {
  if (!labels) return undefined;
  if (labels === "coco") return "coco";
  const name = "`labels`";
  return isFileSource(labels) ? readLabelFile(labels, options) : { name, text: toJson(labels, name) };
}
