// From the core's flat arrays to the objects that callers get.

import type { Columns } from "../../shared/core-values.js";
import type { RawResult } from "../../shared/jobs.js";
import type { TaskName } from "../../shared/types.js";
import type { Classification, Detection } from "./detection.js";
import { BoundingBox, orientedBox, type Quad } from "./geometry.js";
import { Mask } from "./mask.js";
import {
  ClassificationResult,
  DetectionResult,
  EdgeResult,
  EmbeddingResult,
  RestorationResult,
  type Result,
  type ResultFacts,
  SemanticResult,
} from "./results.js";

type Names = ResultFacts["names"];

export interface Vocabulary {
  task: TaskName;
  names: Names;
  classifierNames: Names;
}

function withEmptyOnes(columns: Partial<Columns>): Columns {
  const [floats, ints] = [new Float32Array(), new Int32Array()];
  return {
    xyxy: floats,
    conf: floats,
    cls: ints,
    obb: floats,
    keypoints: floats,
    maskAreas: ints,
    maskEnds: ints,
    maskRuns: ints,
    outlines: ints,
    topIds: ints,
    topScores: floats,
    mapSize: { width: 0, height: 0 },
    classMap: new Uint16Array(),
    values: floats,
    rgba: new Uint8Array(),
    ...columns,
  };
}

const nameOf = (names: Names, id: number) => names[id] ?? `class_${id}`;

/** The `index`th of `count` equal parts. For so few values, a copy is quicker to make than a view. */
function part(values: Float32Array | Int32Array, index: number, count: number): number[] {
  const size = values.length / count;
  const own: number[] = [];
  for (let at = index * size; own.length < size; at++) own.push(values[at] as number);
  return own;
}

function classification(
  { topIds, topScores }: Columns,
  index: number,
  count: number,
  names: Names,
): Classification {
  const scores = part(topScores, index, count);
  const probabilities = part(topIds, index, count).map((classId, rank) => ({
    classId,
    className: nameOf(names, classId),
    probability: scores[rank] ?? 0,
  }));
  const { classId = -1, className = "", probability = 0 } = probabilities[0] ?? {};
  return { classId, className, confidence: probability, probabilities };
}

function mask({ maskAreas, maskEnds, maskRuns, outlines }: Columns, index: number, count: number): Mask {
  const own = (values: Int32Array, column: number) =>
    values.subarray(maskEnds[2 * (index - 1) + column] ?? 0, maskEnds[2 * index + column]);
  return new Mask(part(maskAreas, index, count), own(maskRuns, 0), own(outlines, 1));
}

function detections(
  columns: Columns,
  size: RawResult["size"],
  { task, names, classifierNames }: Vocabulary,
): Detection[] {
  const count = columns.conf.length;
  // A fused pipeline may have masks too. Without any, every width is 0.
  const hasMasks = task === "segment" || columns.maskAreas.some((value, at) => at % 4 === 2 && value > 0);
  return Array.from(columns.cls, (classId, index) => {
    const found: Detection = {
      classId,
      className: nameOf(names, classId),
      confidence: columns.conf[index] ?? 0,
      bbox: new BoundingBox(part(columns.xyxy, index, count) as Quad, size),
    };
    if (hasMasks) found.mask = mask(columns, index, count);
    if (task === "obb") found.obb = orientedBox(part(columns.obb, index, count));
    if (columns.topIds.length > 0)
      found.classification = classification(columns, index, count, classifierNames);
    const values = part(columns.keypoints, index, count);
    if (values.length > 0) {
      found.keypoints = Array.from({ length: values.length / 3 }, (_, point) => {
        const [x = 0, y = 0, confidence = 0] = values.slice(point * 3, point * 3 + 3);
        return { x, y, confidence };
      });
    }
    return found;
  });
}

export function toResult(raw: RawResult, vocabulary: Vocabulary): Result {
  const { size, speed } = raw;
  const columns = withEmptyOnes(raw.columns);
  const { task, names } = vocabulary;
  const facts: ResultFacts = { task, names, origShape: [size.height, size.width], speed };
  switch (task) {
    case "classify":
      return new ClassificationResult(facts, classification(columns, 0, 1, names));
    case "semantic":
      return new SemanticResult(facts, { ...columns.mapSize, data: columns.classMap });
    case "embed":
      return new EmbeddingResult(facts, columns.values);
    case "edge":
      return new EdgeResult(facts, { ...columns.mapSize, data: columns.values });
    case "restore":
      return new RestorationResult(facts, {
        ...columns.mapSize,
        data: new Uint8ClampedArray(columns.rgba.buffer),
      });
    default:
      return new DetectionResult(facts, detections(columns, size, vocabulary));
  }
}
