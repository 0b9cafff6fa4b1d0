// How far a result lies from what Python gave.

const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

export const largestDifference = (ours, theirs) =>
  largest(theirs.map((value, i) => Math.abs(ours[i] - value)));

/**
 * Pairs each row of x1, y1, x2, y2, score and class with the nearest free detection of its class, if one is within
 * `reach` pixels. `unpaired` has the scores of all that is left over, on either side.
 */
export function pairBoxes(result, rows, reach) {
  const free = new Set(result);
  const pairs = [];
  const unpaired = [];
  for (const [index, row] of rows.entries()) {
    const [best] = [...free]
      .filter(({ classId }) => classId === row[5])
      .map((detection) => ({
        index,
        detection,
        box: largestDifference(detection.bbox.asXyxy(), row.slice(0, 4)),
        score: Math.abs(detection.confidence - row[4]),
      }))
      .sort((a, b) => a.box + a.score - (b.box + b.score));
    if (best?.box <= reach) {
      free.delete(best.detection);
      pairs.push(best);
    } else unpaired.push(row[4]);
  }
  unpaired.push(...[...free].map(({ confidence }) => confidence));
  return {
    pairs,
    unpaired,
    box: largest(pairs.map(({ box }) => box)),
    score: largest(pairs.map(({ score }) => score)),
  };
}
