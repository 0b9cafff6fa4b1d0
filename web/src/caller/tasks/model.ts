import { abortable } from "../../shared/abort.js";
import type { DecodeOptions } from "../../shared/core-values.js";
import { NoDetectionsError } from "../../shared/errors.js";
import { namingImage } from "../../shared/image-errors.js";
import type { ImagePayload } from "../../shared/image-payload.js";
import type { PredictJob } from "../../shared/jobs.js";
import { runsInWorker } from "../../shared/start-worker.js";
import type {
  HostOptions,
  ImageSource,
  PredictOptions,
  Profile,
  Session,
  Size,
  TaskName,
} from "../../shared/types.js";
import { discardAll, sendImages, toPayload } from "../loading/image-source.js";
import { SpareBuffer } from "../loading/spare-buffer.js";
import { canBeReadLater, Readers, withRoomFor } from "../loading/waiting-images.js";
import { refuseOption } from "../options/check.js";
import { toResult, type Vocabulary } from "../results/from-columns.js";
import { DetectionResult, type Result } from "../results/results.js";
import { type Loaded, loadAgain, updatedSession } from "./load-model.js";
import { toDecodeOptions, toTileOptions } from "./options.js";

const OBJECT_TASKS: TaskName[] = ["detect", "segment", "pose", "obb", "detect-classify"];

type Settings = Pick<PredictJob, "options" | "tiles">;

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
  private readonly readers = new Readers();

  constructor(loaded: Loaded, options: PredictOptions) {
    const [{ spec, session }, classifier] = loaded.stages;
    this.loaded = loaded;
    this.session = session;
    this.family = spec.family;
    this.inputSize = spec.inputSize;
    this.inWorker = runsInWorker(loaded.hostOptions);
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
    const { signal, alpha = this.created.alpha } = options;
    const settings = this.toSettings(options);
    signal?.throwIfAborted();
    return withRoomFor(images, async () => {
      // What the caller might overwrite is copied now. Files are read in their turn.
      const copies = images.map((image) =>
        canBeReadLater(image)
          ? undefined
          : toPayload(image, { signal, alpha, allocate: this.spare.allocate }),
      );
      for (const copy of copies) copy?.catch(() => {}); // reported in its turn
      const reads = images.map((image, index) => () => copies[index] ?? toPayload(image, { signal, alpha }));
      let leave: (() => void) | undefined;
      try {
        if (copies.includes(undefined)) leave = await this.readers.enter(signal);
        const results = await this.predictInGroups(reads, settings, options);
        this.refuseEmpty(results, options);
        return results;
      } catch (error) {
        discardAll(copies.filter((copy) => copy !== undefined));
        throw error;
      } finally {
        leave?.();
      }
    });
  }

  private toSettings(options: PredictOptions): Settings {
    const decode = toDecodeOptions(options, this.defaults, this.vocabulary.names);
    const tiles = toTileOptions(options.tiles ?? this.created.tiles);
    if (tiles && !this.findsObjects) refuseOption("tiles", options.tiles, "left out for this task");
    const limit = (options.maxDetections ?? this.created.maxDetections) && decode.maxDetections;
    return { options: decode, tiles: tiles && { ...tiles, limit } };
  }

  /** Reads one group of images ahead of the model. */
  private async predictInGroups(
    reads: (() => Promise<ImagePayload>)[],
    settings: Settings,
    { signal, onProgress = this.created.onProgress }: PredictOptions,
  ): Promise<Result[]> {
    const { batch, resizesInput } = this.loaded.stages[0].spec;
    const groupSize = resizesInput ? 1 : batch;
    const readGroup = (start: number) =>
      Promise.all(
        reads.slice(start, start + groupSize).map((read, offset) =>
          read().catch((error) => {
            throw namingImage(start + offset, reads.length, error);
          }),
        ),
      );
    const results: Result[] = [];
    let next = readGroup(0);
    for (let start = 0; start < reads.length; start += groupSize) {
      const images = await abortable(next, signal);
      next = readGroup(start + groupSize);
      next.catch(() => {});
      const job = { ...settings, images, first: start, total: reads.length };
      const answer = await sendImages(images, (transfer) =>
        this.loaded.host.call("predict", job, { transfer, signal, onProgress }),
      );
      this.spare.keep(answer.spare);
      this.session = updatedSession(this.session, answer.running);
      results.push(...answer.results.map((raw) => toResult(raw, this.vocabulary)));
    }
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

  refuseEmpty(results: Result[], options: PredictOptions): void {
    const { raiseOnEmpty = this.created.raiseOnEmpty, confThreshold = this.defaults.confThreshold } = options;
    const index = results.findIndex((result) => result instanceof DetectionResult && result.length === 0);
    if (!raiseOnEmpty || index < 0) return;
    const threshold = Math.max(confThreshold, this.loaded.stages[0].spec.confFloor);
    const where = results.length > 1 ? ` in image ${index}` : "";
    throw new NoDetectionsError(
      "no-detections",
      `Nothing was found${where} above a confidence of ${Number(threshold.toPrecision(6))}. Lower \`confThreshold\`, or turn off \`raiseOnEmpty\`.`,
    );
  }
}
