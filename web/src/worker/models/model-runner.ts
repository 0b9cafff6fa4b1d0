import type { DecodeOptions, ModelSpec, Rect } from "../../shared/core-values.js";
import { reviveError } from "../../shared/errors.js";
import type { ModelJob, Needs } from "../../shared/jobs.js";
import type { Profile, Speed } from "../../shared/types.js";
import type { Context } from "../context.js";
import type { CoreImage, ModelFile, Pipeline, Prediction } from "../core/bindings.js";
import type { Core } from "../core/instantiate.js";
import { EngineRunner } from "./engine-runner.js";
import { readModelFiles } from "./model-files.js";
import { blameSidecar, missingSidecarAdvice } from "./tflite-metadata.js";

/** A picture, or a part of one, and where its results go. */
export interface Slot {
  image: CoreImage;
  area?: Rect;
  into: Prediction;
}

async function readPipeline(core: Core, job: ModelJob, file: ModelFile): Promise<Pipeline | Needs> {
  const needs = await readModelFiles(core, file, job.files);
  if (needs) return needs;
  if (!job.widenHalf && !(job.pageHasFloat16Array && core.hasFloat16Array())) file.refuseHalfInputs();
  const { sidecar } = job.files;
  try {
    return new core.Pipeline(file, { ...job.spec, missingSidecar: sidecar && missingSidecarAdvice(sidecar) });
  } catch (thrown) {
    throw sidecar ? blameSidecar(reviveError(core.explain(thrown)), sidecar) : thrown;
  }
}

/** A model with a known head, from pictures to results. */
export class ModelRunner extends EngineRunner<Pipeline> {
  private knownSpec: ModelSpec | undefined;

  constructor(context: Context, job: ModelJob) {
    super(context, job, (file) => readPipeline(context.core, job, file));
  }

  get spec(): ModelSpec {
    this.knownSpec ??= this.executor.spec();
    return this.knownSpec;
  }

  /** Runs up to `spec.batch` pictures at once, and adds the time of each stage to `speed`. */
  infer(slots: Slot[], options: DecodeOptions, speed: Speed): Promise<void> {
    let started = 0;
    let prepared = 0;
    return this.run({
      feed(pipeline) {
        started = performance.now();
        for (const [index, { image, area }] of slots.entries()) pipeline.prepare(image, area, index);
        prepared = performance.now();
      },
      runBuiltin: (pipeline) => pipeline.runBuiltin(options.confThreshold),
      read(pipeline) {
        const ran = performance.now();
        for (const [index, { into }] of slots.entries()) pipeline.decode(index, options, into);
        speed.preprocess += prepared - started;
        speed.inference += ran - prepared;
        speed.postprocess += performance.now() - ran;
      },
    });
  }

  profileImage(image: CoreImage, { confThreshold }: DecodeOptions): Promise<Profile> {
    return this.profile(
      (pipeline) => pipeline.prepare(image, undefined, 0),
      (pipeline) => pipeline.profileBuiltin(confThreshold),
    );
  }
}
