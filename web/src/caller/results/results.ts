import type { RgbaPixels, Size, Speed, TaskName } from "../../shared/types.js";
import type { Classification, ClassProbability, Detection } from "./detection.js";

export interface ResultFacts {
  task: TaskName;
  /** Class names by id. */
  names: Readonly<Record<number, string>>;
  /** The picture's height and width. */
  origShape: readonly [height: number, width: number];
  speed: Speed;
  /** From `stream()`: the frame's time in milliseconds. */
  timestamp?: number;
  /** From `stream()` with `keepFrame`: the frame that this result is of. */
  frame?: unknown;
}

/** What one picture gave. It owns its data: no later call changes it. */
abstract class BaseResult<Name extends TaskName> {
  readonly task: Name;
  readonly names: ResultFacts["names"];
  readonly origShape: ResultFacts["origShape"];
  readonly speed: Speed;
  declare timestamp?: number;
  declare frame?: unknown;

  constructor({ task, names, origShape, speed, timestamp, frame }: ResultFacts) {
    this.task = task as Name;
    this.names = names;
    this.origShape = origShape;
    this.speed = speed;
    if (timestamp !== undefined) this.timestamp = timestamp;
    if (frame !== undefined) this.frame = frame;
  }

  toJSON() {
    return { task: this.task, origShape: this.origShape, speed: this.speed, timestamp: this.timestamp };
  }
}

export class DetectionResult<Found extends Detection = Detection> extends BaseResult<
  "detect" | "segment" | "pose" | "obb" | "detect-classify"
> {
  /** Best first. */
  readonly detections: Found[];
  /** The same detections as flat arrays. */
  readonly boxes: { xyxy: Float32Array; conf: Float32Array; cls: Int32Array };

  constructor(facts: ResultFacts, detections: Found[]) {
    super(facts);
    this.detections = detections;
    const { length } = detections;
    const [xyxy, conf, cls] = [
      new Float32Array(4 * length),
      new Float32Array(length),
      new Int32Array(length),
    ];
    detections.forEach(({ bbox, confidence, classId }, index) => {
      xyxy.set(bbox.asXyxy(), 4 * index);
      conf[index] = confidence;
      cls[index] = classId;
    });
    this.boxes = { xyxy, conf, cls };
  }

  get length(): number {
    return this.detections.length;
  }

  [Symbol.iterator](): Iterator<Found> {
    return this.detections[Symbol.iterator]();
  }

  override toJSON() {
    const detections = this.detections.map(({ bbox, mask, ...rest }) => ({
      ...rest,
      bbox: bbox.toJSON(),
      ...(mask && { mask: mask.toJSON() }),
    }));
    return { ...super.toJSON(), detections };
  }
}

export class ClassificationResult extends BaseResult<"classify"> implements Classification {
  readonly classId: number;
  readonly className: string;
  readonly confidence: number;
  readonly probabilities: ClassProbability[];

  constructor(facts: ResultFacts, best: Classification) {
    super(facts);
    this.classId = best.classId;
    this.className = best.className;
    this.confidence = best.confidence;
    this.probabilities = best.probabilities;
  }

  get length(): number {
    return this.probabilities.length;
  }

  [Symbol.iterator](): Iterator<ClassProbability> {
    return this.probabilities[Symbol.iterator]();
  }

  override toJSON() {
    const { classId, className, confidence, probabilities } = this;
    return { ...super.toJSON(), classId, className, confidence, probabilities };
  }
}

export class SemanticResult extends BaseResult<"semantic"> {
  /** A class id for each pixel of the picture, row by row. */
  readonly classMap: Size & { data: Uint16Array };

  constructor(facts: ResultFacts, classMap: SemanticResult["classMap"]) {
    super(facts);
    this.classMap = classMap;
  }

  /** The classes that appear, with their pixel counts, largest first. */
  areas(): { classId: number; className: string; pixels: number }[] {
    const counts = new Uint32Array(2 ** 16);
    const { data } = this.classMap;
    for (let start = 0, end = 0; start < data.length; start = end) {
      const classId = data[start] as number;
      while (end < data.length && data[end] === classId) end++;
      counts[classId] = (counts[classId] as number) + end - start;
    }
    return Object.entries(this.names)
      .map(([id, className]) => ({ classId: Number(id), className, pixels: counts[Number(id)] ?? 0 }))
      .filter(({ pixels }) => pixels > 0)
      .sort((a, b) => b.pixels - a.pixels);
  }

  override toJSON() {
    return { ...super.toJSON(), areas: this.areas() };
  }
}

export class EmbeddingResult extends BaseResult<"embed"> {
  /** Of length 1, so that a dot product is the cosine similarity. */
  readonly embedding: Float32Array;

  constructor(facts: ResultFacts, embedding: Float32Array) {
    super(facts);
    this.embedding = embedding;
  }

  override toJSON() {
    return { ...super.toJSON(), embedding: [...this.embedding] };
  }
}

export class EdgeResult extends BaseResult<"edge"> {
  /** A strength from 0 to 1 for each pixel of the picture, row by row. */
  readonly edges: Size & { data: Float32Array };

  constructor(facts: ResultFacts, edges: EdgeResult["edges"]) {
    super(facts);
    this.edges = edges;
  }
}

export class RestorationResult extends BaseResult<"restore"> {
  readonly image: RgbaPixels;

  constructor(facts: ResultFacts, image: RgbaPixels) {
    super(facts);
    this.image = image;
  }

  override toJSON() {
    return { ...super.toJSON(), width: this.image.width, height: this.image.height };
  }
}

/** Any task's result. `task` tells which. */
export type Result =
  DetectionResult | ClassificationResult | SemanticResult | EmbeddingResult | EdgeResult | RestorationResult;
