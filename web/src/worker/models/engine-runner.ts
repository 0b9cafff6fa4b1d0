import {
  type ErrorRecord,
  InferenceError,
  messageOf,
  ProviderNotAvailableError,
  withPreface,
} from "../../shared/errors.js";
import type { ModelJob, Needs } from "../../shared/jobs.js";
import { bytesOf } from "../../shared/tensors.js";
import type { Profile, Provider, Session } from "../../shared/types.js";
import type { Context } from "../context.js";
import type { CoreHeader, Executor, ModelFile } from "../core/bindings.js";
import { type Choice, chooseEngine } from "../engines/choose.js";

/** One run, which starts again from `feed` where it moves to another engine. */
export interface Steps<Handle, Result> {
  feed(executor: Handle): void;
  runBuiltin(executor: Handle): void;
  read(executor: Handle): Result;
}

/** Reads a job's files, and makes the core's object for them. Returns the files that are missing, if any are. */
export type Reader<Handle> = (file: ModelFile) => Promise<Handle | Needs>;

interface Loaded<Handle> {
  file: ModelFile;
  executor: Handle;
  /** As the file has it, before any widening. */
  header: CoreHeader;
  choice: Choice;
  session: Session;
}

/**
 * One model on one engine. When the GPU fails, it moves to the next provider, and when the builtin engine turns a run
 * down, to the engine for the file's format.
 */
export class EngineRunner<Handle extends Executor> {
  private loaded!: Loaded<Handle>;
  private readonly context: Context;
  private readonly job: ModelJob;
  private readonly read: Reader<Handle>;
  private readonly providers: Provider[];
  private readonly reasons: string[] = [];
  /** Why the builtin engine was left after it had loaded the model. */
  private obstacle: string | undefined;

  constructor(context: Context, job: ModelJob, read: Reader<Handle>) {
    this.context = context;
    this.job = job;
    this.read = read;
    this.providers = [...job.providers];
  }

  get executor(): Handle {
    return this.loaded.executor;
  }

  get header(): CoreHeader {
    return this.loaded.header;
  }

  get session(): Session {
    return { ...this.loaded.session, threads: this.loaded.choice.threads };
  }

  /** Loads the model on the first provider that takes it. Returns the files that are missing, if any are. */
  async open(): Promise<Needs | undefined> {
    const loaded = await this.load(undefined);
    if ("weights" in loaded) return loaded;
    this.loaded = loaded;
    this.context.onClose(() => this.loaded.choice.external?.release());
    return undefined;
  }

  async run<Result>(steps: Steps<Handle, Result>): Promise<Result> {
    let outcome: [Result] | undefined;
    try {
      outcome = await this.runOn(this.loaded, steps);
    } catch (thrown) {
      const error = this.context.core.explain(thrown);
      if (error.code !== "engine-unsuitable") throw error;
      outcome = await this.fallBack(error, steps);
    }
    if (outcome) return outcome[0];
    this.replace((await this.load(this.obstacle)) as Loaded<Handle>);
    return this.run(steps);
  }

  /** Times the layers of the builtin engine. Any other has none to show. */
  async profile(
    feed: (executor: Handle) => void,
    time: (executor: Handle) => Profile["layers"],
  ): Promise<Profile> {
    const { core } = this.context;
    let layers: Profile["layers"] = [];
    const runBuiltin = (executor: Handle) => {
      layers = time(executor);
    };
    await this.run({ feed, runBuiltin, read() {} });
    return { layers, peakGflops: core.measurePeakGflops(), memoryBytes: core.memory.buffer.byteLength };
  }

  private async load(obstacle: string | undefined): Promise<Loaded<Handle> | Needs> {
    const file = new this.context.core.ModelFile();
    let executor: Handle | undefined;
    let loaded: Loaded<Handle> | undefined;
    try {
      const read = await this.read(file);
      if ("weights" in read) return read;
      executor = read;
      loaded = await this.start(file, executor, obstacle);
      return loaded;
    } finally {
      if (!loaded) {
        executor?.delete();
        file.delete();
      }
    }
  }

  private async start(file: ModelFile, executor: Handle, obstacle?: string): Promise<Loaded<Handle>> {
    const header = file.header();
    const provider = this.providers[0] ?? this.failForNoProvider();
    let choice: Choice;
    try {
      choice = await chooseEngine(provider, { ...this.context, file, executor, wishes: this.job, obstacle });
    } catch (error) {
      if (provider !== "webgpu") throw error;
      this.dropWebGpu(error);
      return this.start(file, executor, obstacle);
    }
    const [{ type = "", shape = [] } = {}] = header.inputs;
    const session: Session = {
      inputDtype: type === "float16" && this.job.widenHalf ? "float32" : type,
      inputShape: shape,
      metadata: Object.fromEntries(header.metadata),
      engine: choice.name,
      provider,
      threads: choice.threads,
      fallbackReason: [...this.reasons, choice.reason].filter(Boolean).join(" ") || undefined,
    };
    return { file, executor, header, choice, session };
  }

  /** Gives nothing if the engine has lost the model, as when another task's call has crashed it. */
  private async runOn<Result>(
    { executor, choice, session }: Loaded<Handle>,
    steps: Steps<Handle, Result>,
  ): Promise<[Result] | undefined> {
    steps.feed(executor);
    if (!choice.external) {
      steps.runBuiltin(executor);
      return [steps.read(executor)];
    }
    const outputs = await choice.external.run(executor.feeds()).catch((error) => {
      if (session.provider !== "webgpu") throw error;
      this.dropWebGpu(error);
    });
    if (!outputs) return undefined;
    for (const [index, { dims, data }] of outputs.entries())
      executor.outputBuffer(index, dims).set(bytesOf(data));
    executor.acceptOutputs();
    return [steps.read(executor)];
  }

  /** Moves only if the other engine does the run, so that one bad input does not cost later ones their speed. */
  private async fallBack<Result>(
    { message }: ErrorRecord,
    steps: Steps<Handle, Result>,
  ): Promise<[Result] | undefined> {
    if (this.job.engine === "builtin")
      throw new InferenceError(
        "inference-failed",
        `${message} Leave \`engine\` out, so that another can try.`,
      );
    const other = (await this.load(message)) as Loaded<Handle>;
    const outcome = await this.runOn(other, steps).catch((thrown) => {
      const error = this.context.core.explain(thrown);
      discard(other);
      throw withPreface(message, error);
    });
    this.obstacle = message;
    this.replace(other);
    return outcome;
  }

  private replace(loaded: Loaded<Handle>): void {
    discard(this.loaded);
    this.loaded = loaded;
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
}

function discard({ file, executor, choice }: Loaded<Executor>): void {
  choice.external?.release().catch(() => {});
  executor.delete();
  file.delete();
}
