// The plain values that go into the core and come out of it, as bindings/ converts them.
import type { Size, TaskName } from "./types.js";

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
  /** The threshold that is built into the graph, below which nothing comes out. */
  confFloor: number;
}

/** A prediction as flat arrays that own their data. Those that a task has no use for are empty or zero. */
export interface Columns {
  xyxy: Float32Array;
  conf: Float32Array;
  cls: Int32Array;
  /** cx, cy, width, height and angle of each detection. */
  obb: Float32Array;
  /** x, y and confidence, equally many for each detection. */
  keypoints: Float32Array;
  /** x, y, width and height of each mask. */
  maskAreas: Int32Array;
  /** For each mask, where its part of `maskRuns` ends, and its part of `outlines`. */
  maskEnds: Int32Array;
  maskRuns: Int32Array;
  /** For each polygon its number of points, then their x and y. */
  outlines: Int32Array;
  /** The best classes of the picture, or equally many for each detection. */
  topIds: Int32Array;
  topScores: Float32Array;
  mapSize: Size;
  classMap: Uint16Array;
  values: Float32Array;
  rgba: Uint8Array<ArrayBuffer>;
}
