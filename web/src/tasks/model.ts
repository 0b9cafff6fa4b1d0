import type { DecodeOptions } from "../core/types.js";
import { NoDetectionsError } from "../errors.js";
import { abortable } from "../host/abort.js";
import { discardAll, type PayloadOptions, sendImages, toPayload } from "../loading/image-source.js";
import { SpareBuffer } from "../loading/spare-buffer.js";
import { inNode } from "../platform.js";
import { toResult, type Vocabulary } from "../results/from-columns.js";
import { DetectionResult, type Result } from "../results/results.js";
import type { ImagePayload } from "../runtime/images.js";
import type { HostOptions, ImageSource, PredictOptions, Profile, Session, Size, TaskName } from "../types.js";
import { type Loaded, loadAgain } from "./load-model.js";
import { refuseOption, toDecodeOptions, toTileOptions } from "./options.js";

const OBJECT_TASKS: TaskName[] = ["detect", "segment", "pose", "obb", "detect-classify"];

/** The one implementation behind every task class. */
export class Model {
  readonly vocabulary: Vocabulary;
  readonly family: string;
  readonly inputSize: Size;
  readonly inWorker: boolean;
  readonly assetsUrl: HostOptions["assetsUrl"];
  /** The toolkit's own, or those given to `create`. */
  readonly defaults: DecodeOptions;
  session: Session;
  private readonly loaded: Loaded;
  private readonly created: PredictOptions;
  private readonly closed = new AbortController();
  private readonly spare = new SpareBuffer();

  constructor(loaded: Loaded, options: PredictOptions) {
    const [{ spec, session }, classifier] = loaded.stages;
    this.loaded = loaded;
    this.session = session;
    this.family = spec.family;
    this.inputSize = spec.inputSize;
    this.inWorker = !inNode && loaded.hostOptions.worker !== false;
    this.assetsUrl = loaded.hostOptions.assetsUrl;
    this.vocabulary = {
      task: classifier ? "detect-classify" : spec.task,
      names: Object.freeze(Object.fromEntries(spec.labels)),
      classifierNames: Object.freeze(Object.fromEntries(classifier?.spec.labels ?? spec.classifierLabels)),
    };
    this.defaults = toDecodeOptions(options, spec.defaults, this.vocabulary.names);
    this.created = {
      alpha: options.alpha,
      maxDetections: options.maxDetections,
      raiseOnEmpty: options.raiseOnEmpty,
      tiles: toTileOptions(options.tiles),
      onProgress: options.onProgress,
    };
  }

  /** Whether its results hold detections, which tiles and tracking need. */
  get findsObjects(): boolean {
    return OBJECT_TASKS.includes(this.vocabulary.task);
  }

  /** Aborts when the model is disposed. */
  get disposed(): AbortSignal {
    return this.closed.signal;
  }

  async predict(images: readonly ImageSource[], options: PredictOptions): Promise<Result[]> {
    const copies: Promise<ImagePayload>[] = [];
    try {
      return await this.predictInGroups(images, options, copies);
    } catch (error) {
      discardAll(copies);
      throw error;
    }
  }

  /** Adds each copy that it takes of an image to `copies`. */
  private async predictInGroups(
    images: readonly ImageSource[],
    options: PredictOptions,
    copies: Promise<ImagePayload>[],
  ): Promise<Result[]> {
    const { signal, alpha = this.created.alpha, onProgress = this.created.onProgress } = options;
    const decode = toDecodeOptions(options, this.defaults, this.vocabulary.names);
    const tiles = toTileOptions(options.tiles ?? this.created.tiles);
    if (tiles && !this.findsObjects) refuseOption("tiles", options.tiles, "left out for this task");
    signal?.throwIfAborted();

    const limit = (options.maxDetections ?? this.created.maxDetections) && decode.maxDetections;
    const { batch, resizesInput } = this.loaded.stages[0].spec;
    const groupSize = resizesInput ? 1 : batch;
    // Files are read one group ahead of the model; what the caller might overwrite is copied now.
    const pending = images.map((image) => this.capture(image, { signal, alpha }, copies));
    const read = (start: number) => Promise.all(pending.slice(start, start + groupSize).map((get) => get()));
    const results: Result[] = [];
    let next = read(0);
    for (let start = 0; start < pending.length; start += groupSize) {
      const payloads = await abortable(next, signal);
      next = read(start + groupSize);
      next.catch(() => {});
      const job = { images: payloads, options: decode, tiles: tiles && { ...tiles, limit } };
      const answer = await sendImages(payloads, (transfer) =>
        this.loaded.host.call("predict", job, { transfer, signal, onProgress }),
      );
      this.spare.keep(answer.spare);
      if (answer.running.provider !== this.session.provider)
        this.session = { ...answer.running, metadata: this.session.metadata };
      results.push(...answer.results.map((raw) => toResult(raw, this.vocabulary)));
    }
    this.refuseEmpty(results, options);
    return results;
  }

  async profile(source: ImageSource, options: PredictOptions): Promise<Profile> {
    const job = {
      options: toDecodeOptions(options, this.defaults, this.vocabulary.names),
      image: await toPayload(source, { alpha: options.alpha ?? this.created.alpha }),
    };
    return sendImages([job.image], (transfer) => this.loaded.host.call("profile", job, { transfer }));
  }

  /** The same model in a runtime of its own, to work on another frame meanwhile. */
  async replicate(): Promise<Model> {
    return new Model(await loadAgain(this.loaded), { ...this.defaults, ...this.created });
  }

  dispose(): void {
    this.spare.drop();
    this.loaded.host.close();
    this.closed.abort();
  }

  private capture(
    image: ImageSource,
    reading: PayloadOptions,
    copies: Promise<ImagePayload>[],
  ): () => Promise<ImagePayload> {
    if (typeof image === "string" || image instanceof URL) return () => toPayload(image, reading);
    const payload = toPayload(image, { ...reading, allocate: this.spare.allocate });
    payload.catch(() => {}); // reported in its turn
    copies.push(payload);
    return () => payload;
  }

  refuseEmpty(results: Result[], options: PredictOptions): void {
    const { raiseOnEmpty = this.created.raiseOnEmpty, confThreshold = this.defaults.confThreshold } = options;
    const index = results.findIndex((result) => result instanceof DetectionResult && result.length === 0);
    if (!raiseOnEmpty || index < 0) return;
    // A fused pipeline has a threshold of its own, below which nothing comes out.
    const threshold = Math.max(confThreshold, Number(this.session.metadata["ovs.conf_threshold"]) || 0);
    const where = results.length > 1 ? ` in image ${index}` : "";
    throw new NoDetectionsError(
      "no-detections",
      `Nothing was found${where} above a confidence of ${Number(threshold.toPrecision(6))}. Lower \`confThreshold\`, or turn off \`raiseOnEmpty\`.`,
    );
  }
}
