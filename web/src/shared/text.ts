// The text that comes with a model: sidecars, processor configs and label lists.
import { ModelLoadError } from "./errors.js";
import { LIMITS } from "./facts.js";

export function checkTextSize(name: string, bytes: number): void {
  if (bytes > LIMITS.metadataBytes)
    throw new ModelLoadError(
      "model-too-large",
      `${name}: It is past the limit of ${LIMITS.metadataBytes / 2 ** 20} MiB for metadata.`,
    );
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
