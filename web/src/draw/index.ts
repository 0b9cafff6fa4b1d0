// saccade-vision/draw

import type { Result } from "../caller/results/results.js";
import { drawDetections } from "./detections.js";
import { checkDrawOptions } from "./options.js";
import { layOver } from "./overlay.js";
import { Painter } from "./painter.js";
import type { DrawingCanvas, DrawOptions, View } from "./types.js";
import {
  drawClassification,
  drawClassMap,
  drawEdges,
  drawEmbedding,
  drawRestoration,
} from "./whole-picture.js";

export { colorOf } from "./colors.js";
export type { DrawingCanvas, DrawOptions } from "./types.js";

// On a canvas whose sides average more than this, lines and text grow with it.
const PLAIN_SIDE = 640;

function fillCanvas({ width, height }: DrawingCanvas, mirror = false): View {
  const zoom = Math.max(1, (width + height) / 2 / PLAIN_SIDE);
  const picture = { x: 0, y: 0, width: width / zoom, height: height / zoom };
  return { transform: [zoom, 0, 0, zoom, 0, 0], picture, visible: picture, mirror };
}

function paint(painter: Painter, result: Result, options: DrawOptions): void {
  if (result.task === "classify") drawClassification(painter, result, options);
  else if (result.task === "semantic") drawClassMap(painter, result, options);
  else if (result.task === "edge") drawEdges(painter, result);
  else if (result.task === "embed") drawEmbedding(painter, result, options);
  else if (result.task === "restore") drawRestoration(painter, result);
  else drawDetections(painter, result.detections, options);
}

/**
 * Draws any task's result. With `over`, the canvas is a transparent layer on that element. Without it, the picture
 * is taken to fill the canvas, and the result is drawn on top of what is there.
 */
export function draw(canvas: DrawingCanvas, result: Result, given?: DrawOptions): void {
  const options = checkDrawOptions(given);
  const context = canvas.getContext("2d") as CanvasRenderingContext2D | null;
  if (!context)
    throw new TypeError("draw() needs a canvas of its own: this one has a context other than 2d.");
  const { over, mirror } = options;
  const [height, width] = result.origShape;
  // Resizing a canvas forgets its saved states, so this comes before `save`.
  const view = over ? layOver(context.canvas, over, mirror) : fillCanvas(canvas, mirror);
  context.save();
  try {
    context.resetTransform();
    if (over) context.clearRect(0, 0, canvas.width, canvas.height);
    context.transform(...view.transform);
    if (view.visible.width > 0 && view.visible.height > 0)
      paint(new Painter(context, view, { width, height }), result, options);
  } finally {
    context.restore();
  }
}
