import type { TaskName } from "./facts.js";

export type { TaskName };

/** A file. A string is a URL, or in Node also a path. */
export type FileSource = string | URL | Request | Response | Blob | ArrayBufferLike | ArrayBufferView;

export type ModelSource = FileSource;

export interface Size {
  width: number;
  height: number;
}

/** Tightly packed 8-bit RGB or RGBA, such as `ImageData`. */
export interface Pixels extends Size {
  data: Uint8Array | Uint8ClampedArray;
}

/** RGBA with full alpha, ready for `new ImageData(data, width, height)`. */
export interface RgbaPixels extends Size {
  data: Uint8ClampedArray<ArrayBuffer>;
}

export type ImageSource =
  | FileSource
  | Pixels
  | HTMLImageElement
  | HTMLCanvasElement
  | HTMLVideoElement
  | OffscreenCanvas
  | ImageBitmap
  | VideoFrame;

export type EngineName = "builtin" | "onnxruntime" | "litert";
export type Provider = "wasm" | "webgpu";

export interface Progress {
  /** `loaded` counts bytes of a download, or finished tiles. */
  stage: "download" | "tiles";
  loaded: number;
  /** Unknown while a compressed or chunked download runs. */
  total: number | undefined;
  /** The file being downloaded. */
  name?: string;
}

export interface TileOptions {
  /** A tile's side in pixels. The default is the model's input size. */
  size?: number;
  /** The share of a tile that overlaps its neighbour. The default is 0.2. */
  overlap?: number;
}

export interface AlphaOptions {
  /** Blend a transparent picture onto white, which is the default, or ignore its alpha, as OpenCV does. */
  alpha?: "white" | "ignore";
}

/** Defaults are those of the toolkit that exported the model. */
export interface PredictOptions extends AlphaOptions {
  confThreshold?: number;
  iouThreshold?: number;
  maxDetections?: number;
  /** Keep only these classes, by id or name. */
  classes?: readonly (number | string)[];
  /** Let boxes of different classes suppress each other. */
  agnostic?: boolean;
  /** Reject with `NoDetectionsError` when nothing is found. */
  raiseOnEmpty?: boolean;
  /** How many of the best classes a classification lists. */
  topK?: number;
  /** Also look at overlapping tiles at full resolution, to find small objects. */
  tiles?: boolean | TileOptions;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Where the package runs and finds its own files. */
export interface HostOptions {
  /** Work off the calling thread. The default is true. */
  worker?: boolean;
  /** A folder that holds the package's wasm and script files, instead of where the bundler put them. */
  assetsUrl?: string | URL;
}

export interface FetchOptions {
  /** Keep downloaded models in Cache Storage. By default, all but private and `no-store` ones are kept. */
  cache?: boolean;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Class names: a list, a map from ids, `"coco"`, or a file with one name on each line or with JSON. */
export type Labels =
  readonly string[] | Readonly<Record<number, string>> | ReadonlyMap<number, string> | FileSource;

/** How a picture becomes the model's input. Each replaces that part of a family's rule. */
export interface PixelOptions {
  /** `"center-crop"` keeps the largest centre part. */
  resize?: "stretch" | "letterbox" | "letterbox-top-left" | "center-crop";
  colorOrder?: "rgb" | "bgr";
  /** What black and white become: `[0, 1]`, `[-1, 1]` or `[0, 255]`. */
  pixelRange?: readonly [black: number, white: number];
  /** Red, green and blue, in the units of `pixelRange`. */
  mean?: readonly [number, number, number];
  std?: readonly [number, number, number];
}

/** What a file does not say of itself, and the files that belong to it. */
export interface ModelOptions extends PixelOptions {
  labels?: Labels;
  /** One side of a square, or `[width, height]`. For models whose size is dynamic. */
  inputSize?: number | readonly [number, number];
  family?: string;
  task?: TaskName;
  /** `[keypoints, values per keypoint]` */
  kptShape?: readonly [number, number];
  applySoftmax?: boolean;
  /** A TFLite file's JSON metadata: the file, or the parsed object. */
  sidecar?: FileSource | Record<string, unknown>;
  /** An ONNX model's weights file, or several by the names that the model gives them. */
  externalData?: FileSource | Record<string, FileSource>;
}

export interface EngineOptions {
  /** Run a float16 model in float32, also where there is no `Float16Array`. */
  widenHalf?: boolean;
  engine?: EngineName | "auto";
  /** Tried in order. The default is `["wasm"]`. */
  providers?: readonly Provider[];
  /** At most this many. In a browser, more than one needs a cross-origin isolated page. */
  threads?: number;
}

/** Any `predict` option given here becomes that option's default, except `signal`, which aborts only `create`. */
export interface CreateOptions
  extends ModelOptions,
    PredictOptions,
    EngineOptions,
    HostOptions,
    FetchOptions {}

/** Row-major values. Float16 and quantised tensors are a `Float32Array` of real values, and booleans a `Uint8Array`. */
export interface Tensor {
  data:
    | Float32Array
    | Float64Array
    | Uint8Array
    | Int8Array
    | Uint16Array
    | Int16Array
    | Uint32Array
    | Int32Array
    | BigUint64Array
    | BigInt64Array;
  dims: number[];
}

/** A `Tensor`, or one in the input's own type: a quantised input's integers, or a `Float16Array` or its bits. */
export interface InputTensor {
  data: ArrayBufferView & { readonly length: number };
  dims: readonly number[];
}

export interface TensorInfo {
  name: string;
  /** `"float32"`, `"float16"`, `"uint8"`, ... */
  type: string;
  /** A dynamic axis is -1. */
  shape: number[];
  quantization?: { scale: number; zeroPoint: number };
}

/** What a model file says of itself. */
export interface ModelHeader {
  format: "onnx" | "tflite";
  inputs: TensorInfo[];
  outputs: TensorInfo[];
  opsets: { domain: string; version: number }[];
  metadata: Record<string, string>;
  /** Class names by id, where the metadata has them. */
  names: Record<number, string>;
  halfWeights: boolean;
  quantized: boolean;
}

/** What really runs. */
export interface Session {
  inputDtype: string;
  inputShape: readonly number[];
  metadata: Readonly<Record<string, string>>;
  engine: EngineName;
  provider: Provider;
  threads: number;
  /** Why a faster engine or an earlier provider is not in use. */
  fallbackReason: string | undefined;
}

/** Milliseconds. `load` is fetching, decoding and copying the picture. */
export interface Speed {
  load: number;
  preprocess: number;
  inference: number;
  postprocess: number;
}

/** The builtin engine's steps for one run. */
export interface Profile {
  /** Empty on other engines. `flops` are those of the plain algorithm. */
  layers: { name: string; kernel: string; flops: number; milliseconds: number }[];
  /** What one core of this machine reaches at best. */
  peakGflops: number;
  /** The size of the core's WebAssembly memory. */
  memoryBytes: number;
}
