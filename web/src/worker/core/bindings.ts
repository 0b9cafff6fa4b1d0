// What bindings/ exposes, besides the LocalCore. A feature with bindings of its own adds them to CoreModule by declaration merging.
import type {
  Columns,
  Corners,
  DecodeOptions,
  LabelEntries,
  ModelSpec,
  Rect,
  SpecOptions,
} from "../../shared/core-values.js";
import type { CoreErrorName } from "../../shared/facts.js";
import type { Handle } from "../../shared/local-core.js";
import type { ModelHeader, Profile, Size } from "../../shared/types.js";

/** A view of wasm memory, valid only until the next call into the core. */
export type MemoryView = Uint8Array;

export interface CoreHeader extends Omit<ModelHeader, "metadata" | "names"> {
  metadata: [key: string, value: string][];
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
  columns(): Partial<Columns>;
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

export interface Executor extends Handle {
  useBuiltin(pool: ThreadPool, threads: number): string;
  useExternal(): void;
  feeds(): Feed[];
  outputBuffer(index: number, dims: readonly number[]): MemoryView;
  acceptOutputs(): void;
}

export interface Pipeline extends Executor {
  spec(): ModelSpec;
  prepare(image: CoreImage, area: Rect | undefined, slot: number): void;
  runBuiltin(confThreshold: number): void;
  profileBuiltin(confThreshold: number): Profile["layers"];
  decode(slot: number, options: DecodeOptions, into: Prediction): void;
}

export interface RawNetwork extends Executor {
  setShapes(shapes: (readonly number[])[]): void;
  inputBuffer(index: number, asFloat: boolean): MemoryView;
  acceptInput(index: number, asFloat: boolean): void;
  prepare(image: CoreImage): void;
  runBuiltin(): void;
  profileBuiltin(): Profile["layers"];
  output(index: number): Omit<Feed, "name">;
}

export interface CoreModule {
  Scratch: new (size: number) => Scratch;
  Image: new () => CoreImage;
  Prediction: new () => Prediction;
  ModelFile: new () => ModelFile;
  ThreadPool: new () => ThreadPool;
  Pipeline: new (file: ModelFile, options: SpecOptions) => Pipeline;
  RawNetwork: new (file: ModelFile, options: SpecOptions) => RawNetwork;
  maxThreads: number;
  hasFloat16Array(): boolean;
  parseLabels(source: string): LabelEntries;
  imageFormat(file: Scratch): string;
  bareWebp(file: Scratch): Uint8Array<ArrayBuffer>;
  turnUpright(image: CoreImage, file: Scratch): void;
  measurePeakGflops(): number;
  describeFailure(rethrow: () => never): { name: CoreErrorName; code: string; message: string };
  stackSave(): number;
  stackRestore(pointer: number): void;
}
