// How far a result is from a reference, whose detections are { box, score, id } and perhaps more.
import { expect } from "vitest";

const farthest = (a, b) => Math.max(0, ...a.map((value, index) => Math.abs(value - b[index])));

/** Pairs detections of one class, closest boxes first. Boxes that are half their size apart are no pair. */
function pairUp(found, expected) {
  const offers = expected.flatMap((theirs) => {
    const [x1, y1, x2, y2] = theirs.box;
    const reach = Math.max(x2 - x1, y2 - y1, 1) / 2;
    return found
      .filter((ours) => ours.classId === theirs.id)
      .map((ours) => ({ ours, theirs, distance: farthest(ours.bbox.asXyxy(), theirs.box) }))
      .filter(({ distance }) => distance < reach);
  });
  const cost = ({ ours, theirs, distance }) => distance + Math.abs(ours.confidence - theirs.score);
  const taken = new Set();
  const pairs = offers
    .sort((a, b) => cost(a) - cost(b))
    .filter(({ ours, theirs }) => !taken.has(ours) && !taken.has(theirs) && taken.add(ours).add(theirs));
  const lone = [...found, ...expected].filter((detection) => !taken.has(detection));
  return { pairs, loneScores: lone.map((detection) => detection.confidence ?? detection.score) };
}

/** `flips` are the picture's pixel indices at which the reference mask turns on and off. Only `area` counts. */
function maskIou(mask, flips, pictureWidth, [x1, y1, x2, y2]) {
  const counts = (x, y) => x >= x1 && x < x2 && y >= y1 && y < y2;
  let [ours, theirs, shared] = [0, 0, 0];
  for (let run = 0; run < flips.length; run += 2) {
    for (let pixel = flips[run]; pixel < flips[run + 1]; pixel++) {
      const [x, y] = [pixel % pictureWidth, Math.floor(pixel / pictureWidth)];
      if (!counts(x, y)) continue;
      theirs++;
      if (mask.contains(x, y)) shared++;
    }
  }
  for (let at = 0; at < mask.data.length; at++)
    if (mask.data[at] && counts(mask.x + (at % mask.width), mask.y + Math.floor(at / mask.width))) ours++;
  return shared / (ours + theirs - shared);
}

const EVERYWHERE = [0, 0, Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
const overlap = (a, b) => a.map((edge, index) => (index < 2 ? Math.max : Math.min)(edge, b[index]));

/**
 * The worst differences: in `pixels`, in `score`, in `angle`, as 1 - IoU of a `mask`, and in how many identical
 * masks have other `outlines`. A detection that only one side has is off by as much as it clears `threshold`.
 * A mask is cut to its box, so where `boxesAreRounded`, masks are compared inside both boxes: an edge that moves by
 * a hundredth of a pixel can take a whole row off a thin one.
 */
export function deviation(result, expected, threshold, { boxesAreRounded = false } = {}) {
  const { pairs, loneScores } = pairUp(result.detections, expected);
  const worst = {
    pixels: 0,
    score: Math.max(0, ...loneScores.map((score) => score - threshold)),
    angle: 0,
    mask: 0,
    outlines: 0,
  };
  const note = (kind, ours, theirs) => {
    worst[kind] = Math.max(worst[kind], farthest(theirs, ours));
  };
  for (const { ours, theirs } of pairs) {
    note("pixels", ours.bbox.asXyxy(), theirs.box);
    note("score", [ours.confidence], [theirs.score]);
    if (theirs.obb) {
      const { cx, cy, width, height, angle, corners } = ours.obb;
      note(
        "pixels",
        [cx, cy, width, height, ...corners.flat()],
        [...theirs.obb.slice(0, 4), ...theirs.corners.flat()],
      );
      note("angle", [angle], theirs.obb.slice(4));
    }
    theirs.keypoints?.forEach(([x, y, confidence = 1], index) => {
      note("pixels", [ours.keypoints[index].x, ours.keypoints[index].y], [x, y]);
      note("score", [ours.keypoints[index].confidence], [confidence]);
    });
    if (theirs.mask) {
      const area = boxesAreRounded ? overlap(ours.bbox.asXyxy(), theirs.box) : EVERYWHERE;
      const iou = maskIou(ours.mask, theirs.mask.flips, result.origShape[1], area);
      note("mask", [iou], [1]);
      if (
        iou === 1 &&
        !boxesAreRounded &&
        JSON.stringify(ours.mask.polygons) !== JSON.stringify(theirs.mask.outlines)
      )
        worst.outlines++;
    }
  }
  return worst;
}

/** A kind that `tolerance` leaves out must not differ at all. */
export function expectWithin(worst, tolerance, what) {
  for (const [kind, value] of Object.entries(worst)) {
    expect.soft(value, `${what}: ${kind}`).toBeLessThanOrEqual(tolerance[kind] ?? 0);
  }
}
