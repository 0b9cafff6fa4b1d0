import type { DecodeOptions, ModelSpec, Rect } from "../../shared/core-values.js";
import { messageOf, ProviderNotAvailableError, reviveError } from "../../shared/errors.js";
import type { ModelJob, Needs } from "../../shared/jobs.js";
import type { Provider, Session, Speed } from "../../shared/types.js";
import type { Context } from "../context.js";
import type { CoreImage, ModelFile, Pipeline, Prediction } from "../core/bindings.js";
import { type Choice, chooseEngine } from "../engines/choose.js";
import { readModelFiles } from "./model-files.js";
import { blameSidecar, missingSidecarAdvice } from "./tflite-metadata.js";

/** A picture, or a part of one, and where its results go. */
export interface Slot {
  image: CoreImage;
  area?: Rect;
  into: Prediction;
}

interface Loaded {
  file: ModelFile;
  pipeline: Pipeline;
  choice: Choice;
  session: Session;
  spec: ModelSpec;
}

/** One model on one engine. When the GPU fails, it moves to the next provider. */
export class ModelRunner {
  private loaded!: Loaded;
  private readonly context: Context;
  private readonly job: ModelJob;
  private readonly providers: Provider[];
  private readonly reasons: string[] = [];

  constructor(context: Context, job: ModelJob) {
    this.context = context;
    this.job = job;
    this.providers = [...job.providers];
  }

  get spec(): ModelSpec {
    return this.loaded.spec;
  }

  get session(): Session {
    return { ...this.loaded.session, threads: this.loaded.choice.threads };
  }

  /** Loads the model on the first provider that takes it. Returns the files that are missing, if any are. */
  async open(): Promise<Needs | undefined> {
    const { core } = this.context;
    const file = new core.ModelFile();
    let pipeline: Pipeline | undefined;
    try {
      const needs = await readModelFiles(core, file, this.job.files);
      if (needs) return needs;
      if (!this.job.widenHalf && !(this.job.pageHasFloat16Array && core.hasFloat16Array()))
        file.refuseHalfInputs();
      pipeline = this.createPipeline(file);
      await this.start(file, pipeline);
      return undefined;
    } finally {
      if (this.loaded?.file !== file) {
        pipeline?.delete();
        file.delete();
      }
    }
  }

  /** Runs up to `spec.batch` pictures at once, and adds the time of each stage to `speed`. */
  async infer(slots: Slot[], options: DecodeOptions, speed: Speed): Promise<void> {
    const { pipeline } = this.loaded;
    const started = performance.now();
    for (const [index, { image, area }] of slots.entries()) pipeline.prepare(image, area, index);
    const prepared = performance.now();
    const done = await this.run(options).catch((error) => {
      if (this.session.provider !== "webgpu") throw error;
      this.dropWebGpu(error);
    });
    if (!done) {
      await this.reopen();
      return this.infer(slots, options, speed);
    }
    const ran = performance.now();
    for (const [index, { into }] of slots.entries()) pipeline.decode(index, options, into);
    speed.preprocess += prepared - started;
    speed.inference += ran - prepared;
    speed.postprocess += performance.now() - ran;
  }

  profile(image: CoreImage, { confThreshold }: DecodeOptions) {
    this.loaded.pipeline.prepare(image, undefined, 0);
    return this.loaded.pipeline.profileBuiltin(confThreshold);
  }

  async release(): Promise<void> {
    await this.loaded?.choice.external?.release();
  }

  private createPipeline(file: ModelFile): Pipeline {
    const { core } = this.context;
    const { sidecar } = this.job.files;
    try {
      return new core.Pipeline(file, {
        ...this.job.spec,
        missingSidecar: sidecar && missingSidecarAdvice(sidecar),
      });
    } catch (thrown) {
      throw sidecar ? blameSidecar(reviveError(core.explain(thrown)), sidecar) : thrown;
    }
  }

  private async start(file: ModelFile, pipeline: Pipeline): Promise<void> {
    const declared = file.header();
    const provider = this.providers[0] ?? this.failForNoProvider();
    let choice: Choice;
    try {
      choice = await chooseEngine(provider, {
        file,
        pipeline,
        threads: this.context.threads,
        wishes: this.job,
      });
    } catch (error) {
      if (provider !== "webgpu") throw error;
      this.dropWebGpu(error);
      return this.start(file, pipeline);
    }
    const [{ type = "", shape = [] } = {}] = declared.inputs;
    const session: Session = {
      inputDtype: type === "float16" && this.job.widenHalf ? "float32" : type,
      inputShape: shape,
      metadata: Object.fromEntries(declared.metadata),
      engine: choice.name,
      provider,
      threads: choice.threads,
      fallbackReason: [...this.reasons, choice.reason].filter(Boolean).join(" ") || undefined,
    };
    this.loaded = { file, pipeline, choice, session, spec: pipeline.spec() };
  }

  /** Gives false if the engine has lost the model, as when another task's call has crashed it. */
  private async run({ confThreshold }: DecodeOptions): Promise<boolean> {
    const { pipeline, choice } = this.loaded;
    if (!choice.external) {
      pipeline.runBuiltin(confThreshold);
      return true;
    }
    const outputs = await choice.external.run(pipeline.feeds());
    if (!outputs) return false;
    for (const [index, { dims, data }] of outputs.entries()) {
      pipeline.outputBuffer(index, dims).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
    }
    pipeline.acceptOutputs();
    return true;
  }

  private dropWebGpu(error: unknown): void {
    // It is gone already if the next provider failed to load the last time.
    if (this.providers[0] !== "webgpu") return;
    this.providers.shift();
    this.reasons.push(`The webgpu provider is not in use: ${messageOf(error)}.`);
  }

  private failForNoProvider(): never {
    const message = `${this.reasons.join(" ")} No provider is left: add "wasm" to \`providers\`.`;
    throw new ProviderNotAvailableError("provider-unavailable", message);
  }

  private async reopen(): Promise<void> {
    const { file, pipeline, choice } = this.loaded;
    await this.open();
    choice.external?.release().catch(() => {});
    pipeline.delete();
    file.delete();
  }
}
