import type { Detection, Keypoint } from "../caller/results/detection.js";
import type { Point } from "../caller/results/geometry.js";
import { colorOf } from "./colors.js";
import { drawMasks } from "./masks.js";
import { type Painter, TAG_HEIGHT } from "./painter.js";
import type { DrawOptions } from "./types.js";

const SEEN_KEYPOINT = 0.5;
const COCO_KEYPOINTS = 17;
// COCO's limbs, as pairs of keypoints: the head, the arms, the trunk and the legs.
// biome-ignore format: a table
const COCO_SKELETON = [
  [0, 1], [0, 2], [1, 2], [1, 3], [2, 4], [3, 5], [4, 6],
  [5, 7], [7, 9], [6, 8], [8, 10],
  [5, 6], [5, 11], [6, 12], [11, 12],
  [11, 13], [13, 15], [12, 14], [14, 16],
] as const;

export const scored = (name: string, score: number) => `${name} ${Math.round(score * 100)}%`;

function describe({ trackId, className, confidence, classification }: Detection): string {
  const id = trackId === undefined ? "" : `#${trackId} `;
  const second = classification ? ` · ${scored(classification.className, classification.confidence)}` : "";
  return id + scored(className, confidence) + second;
}

function cornersOf({ obb, bbox: { x1, y1, x2, y2 } }: Detection): Point[] {
  // biome-ignore format: four corners
  return obb?.corners ?? [[x1, y1], [x2, y1], [x2, y2], [x1, y2]];
}

function drawKeypoints(painter: Painter, keypoints: Keypoint[], color: string): void {
  const points = keypoints.map(({ x, y, confidence }): Point | undefined =>
    confidence >= SEEN_KEYPOINT ? [x, y] : undefined,
  );
  for (const [from, to] of points.length === COCO_KEYPOINTS ? COCO_SKELETON : []) {
    if (points[from] && points[to]) painter.outline([points[from], points[to]], color);
  }
  for (const point of points) if (point) painter.dot(point, color);
}

/** Above the shape's highest corner. A shape that is cropped away has no label. */
function drawLabel(painter: Painter, text: string, corners: Point[], color: string): void {
  const { visible } = painter.view;
  const placed = corners.map((corner) => painter.place(corner));
  const meets = (axis: 0 | 1, start: number, length: number) =>
    placed.some((point) => point[axis] > start) && placed.some((point) => point[axis] < start + length);
  if (!meets(0, visible.x, visible.width) || !meets(1, visible.y, visible.height)) return;
  const [x, y] = placed.reduce((best, point) =>
    (point[1] - best[1] || point[0] - best[0]) < 0 ? point : best,
  );
  painter.tag(text, [x - 1, y - TAG_HEIGHT], color);
}

export function drawDetections(
  painter: Painter,
  detections: Detection[],
  { colors, label = true }: DrawOptions,
): void {
  // The best is drawn last, and no shape covers a label.
  const items = detections.map((found) => ({ found, color: colorOf(found, colors) })).reverse();
  drawMasks(
    painter,
    items.flatMap(({ found: { mask }, color }) => (mask ? [{ mask, tint: painter.rgb(color) }] : [])),
  );
  for (const { found, color } of items) {
    painter.outline(cornersOf(found), color);
    if (found.keypoints) drawKeypoints(painter, found.keypoints, color);
  }
  if (!label) return;
  for (const { found, color } of items) {
    const text = label === true ? describe(found) : label(found);
    if (text) drawLabel(painter, text, cornersOf(found), color);
  }
}
