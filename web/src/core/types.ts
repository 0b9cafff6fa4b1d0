// What bindings/ exposes. A feature with bindings of its own adds them to CoreModule by declaration merging.
import type { Columns } from "../results/columns.js";
import type { ModelHeader, Profile, Size, TaskName } from "../types.js";

/** A C++ object, which lives until it is deleted. */
export interface Handle {
  delete(): void;
}

export interface Rect extends Size {
  x: number;
  y: number;
}

export interface Corners {
  x1: number;
  y1: number;
  x2: number;
  y2: number;
}

export type LabelEntries = [id: number, name: string][];

/** A view of wasm memory, valid only until the next call into the core. */
export type MemoryView = Uint8Array;

export interface CoreHeader extends Omit<ModelHeader, "metadata" | "names"> {
  metadata: [key: string, value: string][];
}

/** Class names from the caller: "coco", or a list or a map as JSON or Python writes it. `name` is for messages. */
export type GivenLabels = "coco" | { name: string; text: string };

export interface SpecOptions {
  wanted?: TaskName;
  task?: TaskName;
  family?: string;
  labels?: GivenLabels;
  classifierLabels?: GivenLabels;
  missingSidecar?: string;
  inputSize?: Size;
  kptShape?: number[];
  resize?: string;
  bgr?: boolean;
  pixelRange?: number[];
  mean?: number[];
  std?: number[];
  applySoftmax?: boolean;
}

export interface DecodeOptions {
  confThreshold: number;
  iouThreshold: number;
  maxDetections: number;
  agnostic: boolean;
  topK: number;
  classes?: number[];
}

export interface ModelSpec {
  task: TaskName;
  family: string;
  inputSize: Size;
  batch: number;
  /** The input's size follows each picture's shape. */
  resizesInput: boolean;
  upscale: number;
  labels: LabelEntries;
  classifierLabels: LabelEntries;
  defaults: DecodeOptions;
}

export interface Feed {
  name: string;
  type: string;
  dims: number[];
  bytes: MemoryView;
}

export interface Scratch extends Handle {
  bytes(): MemoryView;
  address(): number;
}

export interface CoreImage extends Handle {
  reset(size: Size, channels: number): MemoryView;
  assign(size: Size, channels: number, data: Uint8Array): void;
  decode(file: Scratch): void;
  swapRedAndBlue(): void;
  ignoreAlpha(): void;
  isOpaque(): boolean;
  mayBePremultiplied(): boolean;
  blendOntoWhite(): void;
  bleedColours(): void;
  size(): Size;
  opaquePixels(box: Corners | undefined): Size & { data: Uint8Array<ArrayBuffer> };
}

export interface Prediction extends Handle {
  columns(): Columns;
  cropAreas(image: CoreImage): Rect[];
  setClassification(index: number, crop: Prediction): void;
}

export interface ModelFile extends Handle {
  addFile(size: number): MemoryView;
  parse(): void;
  attachWeights(location: string): void;
  setMetadata(key: string, value: string): void;
  header(): CoreHeader;
  missingWeightFiles(): string[];
  refuseHalfInputs(): void;
  widenHalf(): boolean;
  makeRunnable(): void;
  runnable(): MemoryView;
}

export interface ThreadPool extends Handle {
  address(): number;
  letCallerBlock(): void;
  stop(): void;
}

export interface Pipeline extends Handle {
  spec(): ModelSpec;
  useBuiltin(pool: ThreadPool, threads: number): string;
  useExternal(): void;
  prepare(image: CoreImage, area: Rect | undefined, slot: number): void;
  runBuiltin(confThreshold: number): void;
  profileBuiltin(confThreshold: number): Profile["layers"];
  feeds(): Feed[];
  outputBuffer(index: number, dims: readonly number[]): MemoryView;
  acceptOutputs(): void;
  decode(slot: number, options: DecodeOptions, into: Prediction): void;
}

export interface CoreModule {
  Scratch: new (size: number) => Scratch;
  Image: new () => CoreImage;
  Prediction: new () => Prediction;
  ModelFile: new () => ModelFile;
  ThreadPool: new () => ThreadPool;
  Pipeline: new (file: ModelFile, options: SpecOptions) => Pipeline;
  maxThreads: number;
  hasFloat16Array(): boolean;
  parseLabels(source: string): LabelEntries;
  imageFormat(file: Scratch): string;
  bareWebp(file: Scratch): Uint8Array<ArrayBuffer>;
  turnUpright(image: CoreImage, file: Scratch): void;
  measurePeakGflops(): number;
  describeFailure(rethrow: () => never): { kind: number; code: string; message: string };
  stackSave(): number;
  stackRestore(pointer: number): void;
}
