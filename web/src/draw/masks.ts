import type { Mask } from "../caller/results/mask.js";
import type { Rgb } from "./colors.js";
import { type Painter, packed, type Samples } from "./painter.js";
import type { Rect } from "./types.js";

const ALPHA = 115;

export interface Tinted {
  mask: Mask;
  tint: Rgb;
}

/** A tint on top of a pixel, as the canvas would blend them. */
function over(tint: Rgb, pixel: number): number {
  const under = (pixel >>> 24) * (1 - ALPHA / 255);
  const channel = (index: 0 | 1 | 2) =>
    Math.round((tint[index] * ALPHA + ((pixel >> (8 * index)) & 255) * under) / (ALPHA + under));
  return packed([channel(0), channel(1), channel(2)], Math.round(ALPHA + under));
}

function paintMask({ pixels, columns, rows }: Samples, area: Rect, { mask, tint }: Tinted): void {
  const { runs } = mask;
  const sampleAt = (index: number) =>
    Math.ceil((((runs[index] as number) + mask.x - area.x) * columns.length) / area.width - 0.5);
  // Neighbouring pixels are mostly alike, so the last blend is kept.
  let [before, after] = [0, over(tint, 0)];
  for (let run = 0, row = 0; run < runs.length; run += 3) {
    const y = (runs[run] as number) + mask.y - area.y;
    while (row < rows.length && (rows[row] as number) < y) row++;
    if (rows[row] !== y) continue;
    const end = row * columns.length + sampleAt(run + 2);
    for (let at = row * columns.length + sampleAt(run + 1); at < end; at++) {
      if (pixels[at] !== before) {
        before = pixels[at] as number;
        after = over(tint, before);
      }
      pixels[at] = after;
    }
  }
}

function around(a: Rect, b: Rect): Rect {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  return {
    x,
    y,
    width: Math.max(a.x + a.width, b.x + b.width) - x,
    height: Math.max(a.y + a.height, b.y + b.height) - y,
  };
}

/** A layer costs by its area, so masks share one where that is smaller than theirs together. */
export function drawMasks(painter: Painter, items: Tinted[]): void {
  if (items.length === 0) return;
  const draw = (group: Tinted[], area: Rect) =>
    painter.layer(
      area,
      (samples) => {
        for (const item of group) paintMask(samples, area, item);
      },
      area,
    );
  const areas = items.map(({ mask }): Rect => mask);
  const all = areas.reduce(around);
  if (all.width * all.height < areas.reduce((sum, { width, height }) => sum + width * height, 0))
    draw(items, all);
  else for (const item of items) draw([item], item.mask);
}
