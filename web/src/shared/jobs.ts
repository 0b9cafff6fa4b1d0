// The jobs that a runtime does, with their arguments and answers. All of these survive a structured clone.
import type { Backends } from "./backends.js";
import type { Columns, Corners, DecodeOptions, ModelSpec, SpecOptions } from "./core-values.js";
import type { ImagePayload } from "./image-payload.js";
import type { Lfm2VlInputs, Lfm2VlSettings } from "./lfm2-types.js";
import type {
  EngineName,
  ModelHeader,
  Profile,
  Provider,
  RgbaPixels,
  Session,
  Size,
  Speed,
  Tensor,
  TensorInfo,
  TileOptions,
} from "./types.js";

/** What the page found where a TFLite file's JSON metadata should be. */
export interface Sidecar {
  /** For messages. */
  name: string;
  /** The file's text, or else why there is none. */
  text?: string;
  problem?: string;
}

/** A model, and the files that belong to it. */
export interface ModelFiles {
  model: Blob;
  weights: Map<string, Blob>;
  /** Undefined until the page has looked for one. */
  sidecar?: Sidecar;
}

/** What the page must still fetch before it calls again. */
export interface Needs {
  weights: string[];
  sidecar: boolean;
}

export interface EngineWishes {
  engine: EngineName | "auto";
  widenHalf: boolean;
  backends: Backends;
}

export interface ModelJob extends EngineWishes {
  files: ModelFiles;
  spec: SpecOptions;
  providers: Provider[];
  pageHasFloat16Array: boolean;
}

export interface Slicing extends TileOptions {
  /** The caller's own `maxDetections`. A toolkit's default is meant for one view, and a large picture may hold more. */
  limit?: number;
}

/** A model, or the classifier that follows it. */
export type Stage = "main" | "classifier";

export interface PredictJob {
  /** At most the model's batch size. */
  images: ImagePayload[];
  /** The first one's index among those of the call, and how many those are. */
  first: number;
  total: number;
  options: DecodeOptions;
  tiles?: Slicing;
}

export interface RawResult {
  size: Size;
  speed: Speed;
  /** Without those that are empty. */
  columns: Partial<Columns>;
}

/** An input's elements, in float32 or else in the input's own type. */
export interface TensorPayload {
  bytes: Uint8Array<ArrayBuffer>;
  dims: readonly number[];
  asFloat: boolean;
}

/** A tensor for each input, in the file's order, or a picture. */
export type NetworkInput = TensorPayload[] | ImagePayload;

/** What may change from call to call. */
export type Running = Omit<Session, "metadata">;

export type Role = "detector" | "classifier";

export interface FusedFile {
  bytes: Uint8Array<ArrayBuffer>;
  warnings: string[];
}

export interface FuseJob {
  cropsOriginal: boolean;
  /** Undefined for one row for each object. */
  maxDetections: number | undefined;
  confThreshold: number;
  iouThreshold: number;
  maxBoxesPerClass: number | undefined;
  normalization: string;
  inputScale: number;
  samplingRatio: number;
  detector: SpecOptions;
  classifier: SpecOptions;
}

/** A job that reads a model is given again, with more files, for as long as it needs some. */
type OrNeeds<Answer> = Answer | { needs: Needs };

/** The typed arrays in an answer are given away. `spare` is an input's buffer, for the caller's next one. */
export interface Methods {
  loadModel(args: { stage: Stage; job: ModelJob }): OrNeeds<{ spec: ModelSpec; session: Session }>;
  predict(job: PredictJob): {
    results: RawResult[];
    running: Running;
    spare: Uint8Array<ArrayBuffer> | undefined;
  };
  profile(args: { image: ImagePayload; options: DecodeOptions }): Profile;
  loadNetwork(job: ModelJob): OrNeeds<{ inputs: TensorInfo[]; outputs: TensorInfo[]; session: Session }>;
  runNetwork(input: NetworkInput): { outputs: Tensor[]; running: Running; spares: Uint8Array<ArrayBuffer>[] };
  profileNetwork(input: NetworkInput): Profile;
  inspect(files: ModelFiles): OrNeeds<{ header: ModelHeader }>;
  pixels(args: { payload: ImagePayload; box?: Corners }): RgbaPixels;
  readStage(args: { role: Role; files: ModelFiles }): OrNeeds<object>;
  fuse(job: FuseJob): FusedFile;
  lfm2Inputs(args: { settings: Lfm2VlSettings; images: ImagePayload[] }): {
    inputs: Lfm2VlInputs;
    spare: Uint8Array<ArrayBuffer> | undefined;
  };
  lfm2Views(args: { settings: Lfm2VlSettings; payload: ImagePayload }): RgbaPixels[];
}
