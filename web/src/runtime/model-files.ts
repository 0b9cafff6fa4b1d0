import type { Core } from "../core/instantiate.js";
import type { ModelFile } from "../core/types.js";
import { lacksMemory, ModelLoadError, messageOf } from "../errors.js";
import { addTfliteMetadata, type Sidecar } from "./tflite-metadata.js";

/** A model, and the files that belong to it. */
export interface ModelFiles {
  model: Blob;
  weights: Map<string, Blob>;
  /** Undefined until the page has looked for one. */
  sidecar?: Sidecar;
}

/** What the page must still fetch before it calls again. */
export interface Needs {
  weights: string[];
  sidecar: boolean;
}

async function addFile(file: ModelFile, blob: Blob): Promise<Uint8Array> {
  const room = file.addFile(blob.size);
  const buffer = await blob.arrayBuffer().catch((error) => {
    if (lacksMemory(error)) throw error;
    const advice = "A picked file must not be changed or moved while it is in use.";
    throw new ModelLoadError("model-unreadable", `It cannot be read (${messageOf(error)}). ${advice}`);
  });
  const bytes = new Uint8Array(buffer);
  room.set(bytes);
  return bytes;
}

/** Reads the files into `file`. Returns what is missing, if anything is. */
export async function readModelFiles(
  core: Core,
  file: ModelFile,
  files: ModelFiles,
): Promise<Needs | undefined> {
  const bytes = await addFile(file, files.model);
  file.parse();
  for (const [location, blob] of files.weights) {
    await addFile(file, blob);
    file.attachWeights(location);
  }
  const weights = file.missingWeightFiles();
  const sidecar =
    file.header().format === "tflite" && !(await addTfliteMetadata(core, file, bytes, files.sidecar));
  return weights.length > 0 || sidecar ? { weights, sidecar } : undefined;
}
