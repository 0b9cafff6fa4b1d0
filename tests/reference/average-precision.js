// COCO's mAP for boxes, written plainly. Each photo is a list of rows: x1, y1, x2, y2, score and class.
import { mean } from "./differences.js";

const THRESHOLDS = Array.from({ length: 10 }, (_, i) => 0.5 + i / 20);
const RECALLS = Array.from({ length: 101 }, (_, i) => i / 100);

const area = ([x1, y1, x2, y2]) => Math.max(0, x2 - x1) * Math.max(0, y2 - y1);

function iou(a, b) {
  const shared = area([
    Math.max(a[0], b[0]),
    Math.max(a[1], b[1]),
    Math.min(a[2], b[2]),
    Math.min(a[3], b[3]),
  ]);
  return shared / (area(a) + area(b) - shared);
}

function averagePrecision(found, labels, threshold) {
  const ranked = found
    .flatMap((rows, photo) => rows.map((row) => ({ row, photo })))
    .sort((a, b) => b.row[4] - a.row[4]);
  const total = labels.flat().length;
  const taken = new Set();
  const curve = ranked.map(({ row, photo }, rank) => {
    const free = labels[photo].filter((label) => !taken.has(label) && iou(row, label) >= threshold);
    if (free.length > 0) taken.add(free.sort((a, b) => iou(row, b) - iou(row, a))[0]);
    return { recall: taken.size / total, precision: taken.size / (rank + 1) };
  });
  const bestFrom = (least) =>
    curve.reduce((best, { recall, precision }) => (recall >= least ? Math.max(best, precision) : best), 0);
  return mean(RECALLS.map(bestFrom));
}

/** Over the classes that have labels, and IoU from 0.5 to 0.95. */
export function meanAveragePrecision(found, labels) {
  const classes = [...new Set(labels.flat().map((row) => row[5]))];
  return mean(
    classes.flatMap((id) => {
      const ofClass = (photos) => photos.map((rows) => rows.filter((row) => row[5] === id));
      return THRESHOLDS.map((threshold) => averagePrecision(ofClass(found), ofClass(labels), threshold));
    }),
  );
}
