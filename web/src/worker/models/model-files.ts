import { lacksMemory, ModelLoadError, messageOf } from "../../shared/errors.js";
import type { ModelFiles, Needs } from "../../shared/jobs.js";
import type { ModelFile } from "../core/bindings.js";
import type { Core } from "../core/instantiate.js";
import { addTfliteMetadata } from "./tflite-metadata.js";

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
