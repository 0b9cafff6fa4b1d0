export function quantile(samples, share) {
  const sorted = samples.toSorted((a, b) => a - b);
  const place = share * (sorted.length - 1);
  const below = sorted[Math.floor(place)];
  return below + (sorted[Math.ceil(place)] - below) * (place % 1);
}

export const median = (samples) => quantile(samples, 0.5);

/** The median, and half the distance between the quartiles: "98.2 ±0.7". */
export function spread(samples, digits = 1) {
  const half = (quantile(samples, 0.75) - quantile(samples, 0.25)) / 2;
  return `${median(samples).toFixed(digits)} ±${half.toFixed(digits)}`;
}

/** How many times as fast as `theirs` each round of `ours` was. */
export const speedups = (ours, theirs) => ours.map((milliseconds, round) => theirs[round] / milliseconds);

export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

export const verdict = (isMet) => (isMet ? "met" : "MISSED");

/** Prints rows, which are objects with the same keys, as a Markdown table. */
export function table(title, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const columns = Object.keys(rows[0]);
  const body = rows.map((row) => line(columns.map((column) => row[column])));
  console.log([`### ${title}`, "", line(columns), line(columns.map(() => "---")), ...body, ""].join("\n"));
}
