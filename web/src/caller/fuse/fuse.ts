import { FusionError, ModelLoadError, messageOf, type VisionError } from "../../shared/errors.js";
import type { Role } from "../../shared/jobs.js";
import type { ModelSource } from "../../shared/types.js";
import { type Host, withHost } from "../host/host.js";
import { readLabels } from "../loading/labels.js";
import { blamesHosting, ModelDownload } from "../loading/model-source.js";
import { DetectClassify } from "../tasks/tasks.js";
import { checkFuseOptions, type FuseOptions, toFuseJob } from "./options.js";

/** Whether an error is the fault of a model, rather than of the caller or of where the package's files are. */
function blamesModel(error: unknown, options: FuseOptions): error is VisionError {
  return !options.signal?.aborted && !blamesHosting(error);
}

async function readStage(host: Host, role: Role, source: ModelSource, options: FuseOptions): Promise<void> {
  const { cache, signal, onProgress } = options;
  try {
    const download = await ModelDownload.start(source, {
      externalData: options[role]?.externalData,
      cache,
      signal,
      onProgress,
    });
    await download.feed((files) => host.call("readStage", { role, files }, { signal }));
  } catch (cause) {
    if (!(cause instanceof ModelLoadError && blamesModel(cause, options))) throw cause;
    throw new FusionError(cause.code, `The ${role} cannot be read. ${cause.message}`, { cause });
  }
}

async function runOnce(file: Uint8Array, options: FuseOptions): Promise<void> {
  const { worker, assetsUrl, signal } = options;
  let pipeline: DetectClassify | undefined;
  try {
    // The builtin engine has a bridge of its own, and would classify nothing in an empty picture.
    pipeline = await DetectClassify.create(file, {
      worker,
      assetsUrl,
      signal,
      threads: 1,
      engine: "onnxruntime",
    });
    await pipeline.warmup();
  } catch (cause) {
    if (!blamesModel(cause, options)) throw cause;
    const advice = "Check that each model runs alone, and export the classifier with a batch of 1.";
    throw new FusionError("fusion-invalid", `The fused model does not run: ${messageOf(cause)} ${advice}`, {
      cause,
    });
  } finally {
    await pipeline?.dispose();
  }
}

/** Joins two ONNX models into one file, which finds objects and classifies each. `DetectClassify` runs it. */
export async function fuseDetectClassify(
  detector: ModelSource,
  classifier: ModelSource,
  given?: FuseOptions,
): Promise<Uint8Array<ArrayBuffer>> {
  const options = checkFuseOptions(given);
  const { worker, assetsUrl, signal, validate = true } = options;
  const job = toFuseJob(options);
  const { bytes, warnings } = await withHost({ worker, assetsUrl }, async (host) => {
    [job.detector.labels, job.classifier.labels] = await Promise.all([
      readLabels(options.detectorLabels, options),
      readLabels(options.classifierLabels, options),
      readStage(host, "detector", detector, options),
      readStage(host, "classifier", classifier, options),
    ]);
    return host.call("fuse", job, { signal });
  });
  for (const warning of warnings) console.warn(`saccade-vision: ${warning}`);
  if (validate) await runOnce(bytes, options);
  return bytes;
}
