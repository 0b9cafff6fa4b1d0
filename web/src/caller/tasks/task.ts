import { asyncDispose } from "../../shared/platform.js";
import type { ImageSource, PredictOptions, Profile, Session, TaskName } from "../../shared/types.js";
import { checkOptions } from "../options/check.js";
import { PREDICT_RULES } from "../options/rules.js";
import type { Result } from "../results/results.js";
import {
  type FrameOf,
  openStream,
  type ResultStream,
  type StreamOptions,
  type StreamSource,
} from "../stream/index.js";
import type { Model } from "./model.js";

export function listOf(names: Readonly<Record<number, string>>): readonly string[] {
  return Object.freeze(Object.assign([], names));
}

/** What every task can do. */
export abstract class Task<Outcome extends Result = Result> {
  abstract readonly task: TaskName;
  /** Class names, by id. */
  readonly labels: readonly string[];
  /** The model's input as `[width, height]`. A dynamic model trims its padding from this. */
  readonly inputSize: readonly [width: number, height: number];
  /** The family that the file was read as. */
  readonly family: string;
  /** What `predict` uses where it is not told otherwise. */
  readonly defaults: Readonly<{
    confThreshold: number;
    iouThreshold: number;
    maxDetections: number;
    topK: number;
  }>;
  // A function keeps the model out of reach of reactive proxies, such as Vue's, which `#private` fields break on.
  protected readonly model: () => Model;

  /** @internal */
  constructor(model: Model) {
    this.model = () => model;
    this.labels = listOf(model.vocabulary.names);
    this.inputSize = [model.inputSize.width, model.inputSize.height];
    this.family = model.family;
    const { confThreshold, iouThreshold, maxDetections, topK } = model.defaults;
    // The core holds the thresholds in float32, where 0.7 is 0.699999988.
    const tidy = (threshold: number) => Number(threshold.toPrecision(7));
    this.defaults = {
      confThreshold: tidy(confThreshold),
      iouThreshold: tidy(iouThreshold),
      maxDetections,
      topK,
    };
  }

  /** The model's input, its metadata, and what really runs it. */
  get session(): Session {
    return this.model().session;
  }

  /** Gives one result for each image. The pixels are taken at the call, and calls run in turn. */
  predict(image: ImageSource, options?: PredictOptions): Promise<[Outcome]>;
  predict(images: ImageSource | readonly ImageSource[], options?: PredictOptions): Promise<Outcome[]>;
  async predict(images: ImageSource | readonly ImageSource[], options?: PredictOptions): Promise<Result[]> {
    const list = Array.isArray(images) ? images : [images as ImageSource];
    return this.model().predict(list, checkOptions(options, PREDICT_RULES));
  }

  /** Results for live frames, always of the newest one. */
  stream<Source extends StreamSource>(
    source: Source,
    options?: StreamOptions,
  ): ResultStream<Outcome, FrameOf<Source>> {
    return openStream(this.model(), source, options) as ResultStream<Outcome, FrameOf<Source>>;
  }

  /** Runs once on a grey picture, so that the first real call is as fast as later ones. */
  async warmup(): Promise<void> {
    const [width, height] = this.inputSize;
    const data = new Uint8Array(width * height * 3).fill(114);
    await this.predict({ data, width, height }, { raiseOnEmpty: false, tiles: false });
  }

  /** Times each layer of the builtin engine on one image. */
  async profile(image: ImageSource, options?: PredictOptions): Promise<Profile> {
    return this.model().profile(image, checkOptions(options, PREDICT_RULES));
  }

  /** Frees the model and its workers. Calls that have not finished reject. */
  async dispose(): Promise<void> {
    this.model().dispose();
  }

  [asyncDispose](): Promise<void> {
    return this.dispose();
  }
}
