// A TFLite file's metadata lies outside its graph: in a ZIP appended to it, or in a JSON file beside it.
import { type UnzipFileInfo, unzipSync } from "fflate";
import { isErrorRecord, ModelLoadError, reviveError } from "../../shared/errors.js";
import type { Sidecar } from "../../shared/jobs.js";
import { namesOnLines } from "../../shared/label-lines.js";
import { checkTextSize, textOf } from "../../shared/text.js";
import type { ModelFile } from "../core/bindings.js";
import type { Core } from "../core/instantiate.js";

declare module "../core/bindings.js" {
  interface CoreModule {
    /** The entries of a JSON object or a Python dict. Undefined for any other text. */
    parseMetadata(source: string): [key: string, value: string][] | undefined;
  }
}

// Ultralytics' metadata, new and old, and Google's list of class names. The first that a file has counts.
const ZIP_ENTRIES = [/^metadata\.json$/, /^temp_meta\.txt$/, /label.*\.txt$/i];

/** Most files have no ZIP, and list nothing. */
function listZip(bytes: Uint8Array): UnzipFileInfo[] {
  const listed: UnzipFileInfo[] = [];
  try {
    unzipSync(bytes, {
      filter(entry) {
        listed.push(entry);
        return false;
      },
    });
  } catch {
    // What was listed before the fault is still checked as it is read.
  }
  return listed;
}

async function appendedEntry(bytes: Uint8Array): Promise<{ name: string; text: string } | undefined> {
  const listed = listZip(bytes);
  const [entry] = ZIP_ENTRIES.flatMap((wanted) => listed.filter(({ name }) => wanted.test(name)));
  if (!entry) return undefined;
  const { name } = entry;
  checkTextSize(name, Math.max(entry.size, entry.originalSize));
  let index = 0;
  let content: Uint8Array<ArrayBuffer>[];
  try {
    content = Object.values(unzipSync(bytes, { filter: () => listed[index++] === entry }));
  } catch (cause) {
    throw new ModelLoadError("metadata-invalid", `Its metadata, ${name}, is damaged. Export it again.`, {
      cause,
    });
  }
  return { name, text: await textOf(new Blob(content), name) };
}

/** Gives `file` the metadata of its appended ZIP or its sidecar. Returns false if the page should look for a sidecar. */
export async function addTfliteMetadata(
  core: Core,
  file: ModelFile,
  bytes: Uint8Array,
  sidecar: Sidecar | undefined,
): Promise<boolean> {
  const source = sidecar ?? (await appendedEntry(bytes));
  if (source?.text === undefined) return sidecar !== undefined;
  if (!sidecar && /label/i.test(source.name)) {
    file.setMetadata("names", JSON.stringify(namesOnLines(source.text, source.name)));
    return true;
  }
  const entries = core.parseMetadata(source.text);
  if (!entries) {
    throw new ModelLoadError(
      "metadata-invalid",
      `Its metadata, ${source.name}, is no JSON object. Restore that file as it was exported, or pass \`sidecar\`.`,
    );
  }
  for (const [key, value] of entries) file.setMetadata(key, value);
  return true;
}

/** What to tell of a sidecar that was looked for in vain. The core knows whether that could be a refusal's cause. */
export function missingSidecarAdvice({ name, problem }: Sidecar): string | undefined {
  if (problem === undefined) return undefined;
  return ` If it is a LibreYOLO export, its sidecar ${name} is missing: publish that beside it, or pass it as \`sidecar\`. (${problem})`;
}

/** Names the sidecar in the error of a model whose spec could not be worked out from it. */
export function blameSidecar(error: Error, { name, text }: Sidecar): Error {
  if (!isErrorRecord(error) || text === undefined) return error;
  const { code, message } = error;
  const contradicts = code === "metadata-mismatch" || code === "head-unsupported";
  return reviveError({
    name: error.name,
    code,
    message: contradicts
      ? `The sidecar ${name} contradicts the model. ${message}`
      : `${message} (Its sidecar is ${name}.)`,
  });
}
