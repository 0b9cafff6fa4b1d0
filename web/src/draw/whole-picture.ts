// The results that are about a picture as a whole.
import type {
  ClassificationResult,
  EdgeResult,
  EmbeddingResult,
  RestorationResult,
  SemanticResult,
} from "../caller/results/results.js";
import type { Size } from "../shared/types.js";
import { type Colored, colorOf } from "./colors.js";
import { scored } from "./detections.js";
import { type Painter, packed, TAG_HEIGHT } from "./painter.js";
import type { DrawOptions } from "./types.js";

const MARGIN = 8;
const ROW_HEIGHT = TAG_HEIGHT + 3;
const CLASS_MAP_ALPHA = 140;
const SHADE = "rgba(0, 0, 0, 0.7)";

/** As many classes as fit down the left side, each with its score. */
function drawLegend(
  painter: Painter,
  rows: (Colored & { probability: number })[],
  { colors, label }: DrawOptions,
): void {
  if (label === false) return;
  const { x, y, height } = painter.view.visible;
  for (const [index, row] of rows.slice(0, Math.max(1, (height - MARGIN) / ROW_HEIGHT)).entries()) {
    painter.tag(
      scored(row.className, row.probability),
      [x + MARGIN, y + MARGIN + index * ROW_HEIGHT],
      colorOf(row, colors),
    );
  }
}

export function drawClassification(
  painter: Painter,
  result: ClassificationResult,
  options: DrawOptions,
): void {
  drawLegend(painter, result.probabilities, options);
}

/** Covers the picture with the colour that `colorAt` gives for each index into a map. */
function drawMap(painter: Painter, map: Size, colorAt: (index: number) => number): void {
  painter.layer(map, ({ pixels, columns, rows }) => {
    let at = 0;
    for (const row of rows) {
      const start = row * map.width;
      for (let x = 0; x < columns.length; x++) pixels[at++] = colorAt(start + (columns[x] as number));
    }
  });
}

export function drawClassMap(painter: Painter, result: SemanticResult, options: DrawOptions): void {
  const { data } = result.classMap;
  const areas = result.areas().map((area) => ({ ...area, probability: area.pixels / data.length }));
  const tints = new Int32Array(2 ** 16);
  for (const area of areas)
    tints[area.classId] = packed(painter.rgb(colorOf(area, options.colors)), CLASS_MAP_ALPHA);
  drawMap(painter, result.classMap, (index) => tints[data[index] as number] as number);
  drawLegend(painter, areas, options);
}

/** White edges on the dimmed picture. */
export function drawEdges(painter: Painter, { edges }: EdgeResult): void {
  const { x, y, width, height } = painter.view.visible;
  painter.context.fillStyle = SHADE;
  painter.context.fillRect(x, y, width, height);
  const { data } = edges;
  const clearWhite = packed([255, 255, 255], 0);
  drawMap(painter, edges, (index) => clearWhite | (((data[index] as number) * 255 + 0.5) << 24));
}

export function drawRestoration(painter: Painter, { image }: RestorationResult): void {
  const pixels = new Int32Array(image.data.buffer, image.data.byteOffset, image.width * image.height);
  drawMap(painter, image, (index) => pixels[index] as number);
}

/** A bar for each value, up or down, in a band along the bottom. */
export function drawEmbedding(
  painter: Painter,
  { embedding }: EmbeddingResult,
  { colors }: DrawOptions,
): void {
  const { context } = painter;
  const { x, y, width, height } = painter.view.visible;
  const reach = height / 10;
  const axis = y + height - reach;
  const largest = embedding.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const step = width / embedding.length;
  context.fillStyle = SHADE;
  context.fillRect(x, axis - reach, width, 2 * reach);
  for (const [index, value] of embedding.entries()) {
    const bar = (Math.abs(value) / largest) * reach;
    context.fillStyle = colorOf({ classId: value < 0 ? 1 : 0, className: "" }, colors);
    context.fillRect(x + index * step, value < 0 ? axis : axis - bar, step, bar);
  }
}
