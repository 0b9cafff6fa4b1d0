// The text that comes with a model: sidecars, processor configs and label lists.
import { ModelLoadError } from "../errors.js";
import type { LoadedFile } from "./loaded-file.js";

// As kMetadataBytes in src/base/limits.h.
const MAX_TEXT_BYTES = 16 << 20;

/** For messages: a file that came as nameless bytes goes by the option that it was given as. */
export function nameOfOptionFile(source: unknown, { name, fileName }: LoadedFile, option: string): string {
  return fileName || "name" in Object(source) ? name : `\`${option}\``;
}

export function checkTextSize(name: string, bytes: number): void {
  if (bytes > MAX_TEXT_BYTES)
    throw new ModelLoadError("model-too-large", `${name}: It is past the limit of 16 MiB for metadata.`);
}

/** Another encoding is refused, as it would give garbled class names. */
export async function textOf(blob: Blob, name: string, code = "metadata-invalid"): Promise<string> {
  checkTextSize(name, blob.size);
  const bytes = await blob.arrayBuffer();
  const refusal = `${name}: It is not UTF-8 text. Save it as UTF-8.`;
  // UTF-16 without a byte-order mark would pass for UTF-8 with a NUL after each letter.
  if (new Uint8Array(bytes).includes(0)) throw new ModelLoadError(code, refusal);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new ModelLoadError(code, refusal, { cause });
  }
}

export const looksLikeHtml = (text: string) => /^\s*<(!doctype|html)/i.test(text);
