import type { BoundingBox, OrientedBox } from "./geometry.js";
import type { Mask } from "./mask.js";

export interface Keypoint {
  x: number;
  y: number;
  /** 1 where the model gives none. */
  confidence: number;
}

export interface ClassProbability {
  classId: number;
  className: string;
  probability: number;
}

export interface Classification {
  classId: number;
  className: string;
  confidence: number;
  /** The `topK` best classes, best first. */
  probabilities: ClassProbability[];
}

export interface Detection {
  classId: number;
  className: string;
  confidence: number;
  bbox: BoundingBox;
  mask?: Mask;
  keypoints?: Keypoint[];
  obb?: OrientedBox;
  classification?: Classification;
  trackId?: number;
}

/** A detection that is sure to have this part. */
export type DetectionWith<Part extends keyof Detection> = Detection & Required<Pick<Detection, Part>>;
