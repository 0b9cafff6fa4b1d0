import type { Size } from "../types.js";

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
