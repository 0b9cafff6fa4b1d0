import type { Point } from "../caller/results/geometry.js";
import type { Size } from "../shared/types.js";
import { inkOn, type Rgb } from "./colors.js";
import type { DrawingCanvas, Rect, View } from "./types.js";

export const TAG_HEIGHT = 20;
const TAG_PADDING = 5;
const FONT = '600 13px system-ui, "Segoe UI", Helvetica, Arial, "DejaVu Sans", sans-serif';

const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(value, high));

/** Pixels to write, and the column and the row of a map that each stands for. */
export interface Samples {
  pixels: Int32Array;
  columns: Int32Array;
  rows: Int32Array;
}

/** Evenly spread positions along a map's side: from one to two for each pixel that shows it, or else all. */
function sampled(length: number, shown: number): Int32Array {
  const count = Math.ceil(length / Math.max(1, Math.floor(length / Math.max(shown, 1))));
  return new Int32Array(count).map((_, index) => ((index + 0.5) * length) / count);
}

/** A colour as `Samples` hold it. */
export const packed = ([red, green, blue]: Rgb, alpha: number) =>
  (alpha << 24) | (blue << 16) | (green << 8) | red;

/** Draws shapes that are given in the picture's pixels, with lines and text of one size whatever its scale. */
export class Painter {
  readonly context: CanvasRenderingContext2D;
  readonly view: View;
  private readonly image: Size;
  private readonly rgbs = new Map<string, Rgb>();
  private swatch: CanvasRenderingContext2D | undefined;

  constructor(context: CanvasRenderingContext2D, view: View, image: Size) {
    this.context = context;
    this.view = view;
    this.image = image;
    const { x, y, width, height } = view.visible;
    context.beginPath();
    context.rect(x, y, width, height);
    context.clip();
    Object.assign(context, {
      font: FONT,
      textAlign: "left",
      textBaseline: "middle",
      direction: "ltr",
      lineWidth: 2,
      lineJoin: "round",
    });
  }

  /** From the picture's pixels to the view. */
  place([x, y]: Point): Point {
    const { picture, mirror } = this.view;
    const across = x / this.image.width;
    return [
      picture.x + (mirror ? 1 - across : across) * picture.width,
      picture.y + (y / this.image.height) * picture.height,
    ];
  }

  outline(points: readonly Point[], color: string): void {
    this.context.beginPath();
    for (const point of points) this.context.lineTo(...this.place(point));
    this.context.closePath();
    this.context.strokeStyle = color;
    this.context.stroke();
  }

  dot(point: Point, color: string): void {
    this.context.beginPath();
    this.context.arc(...this.place(point), 3.5, 0, 2 * Math.PI);
    this.context.fillStyle = color;
    this.context.fill();
  }

  /** A line of text on a colour, with its top-left corner at a point of the view, or as near as keeps it in sight. */
  tag(text: string, [left, top]: Point, color: string): void {
    const { context } = this;
    const { visible } = this.view;
    const width = Math.min(context.measureText(text).width + 2 * TAG_PADDING, visible.width);
    const x = clamp(left, visible.x, visible.x + visible.width - width);
    const y = clamp(top, visible.y, visible.y + visible.height - TAG_HEIGHT);
    context.fillStyle = color;
    context.fillRect(x, y, width, TAG_HEIGHT);
    context.fillStyle = inkOn(this.rgb(color));
    context.fillText(text, x + TAG_PADDING, y + TAG_HEIGHT / 2, width - 2 * TAG_PADDING);
  }

  /**
   * Stretches a map of this size over an area of the picture: by default, all of it. `fill` writes its RGBA pixels,
   * at about the canvas's resolution where the map has more.
   */
  layer(size: Size, fill: (samples: Samples) => void, area: Rect = { x: 0, y: 0, ...this.image }): void {
    if (size.width === 0 || size.height === 0) return;
    const { picture } = this.view;
    const { a, d } = this.context.getTransform();
    const columns = sampled(size.width, (Math.abs(a) * picture.width * area.width) / this.image.width);
    const rows = sampled(size.height, (Math.abs(d) * picture.height * area.height) / this.image.height);
    const [width, height] = [columns.length, rows.length];
    const scratch = this.scratch(width, height);
    const image = scratch.createImageData(width, height);
    fill({
      pixels: new Int32Array(image.data.buffer, image.data.byteOffset, width * height),
      columns,
      rows,
    });
    scratch.putImageData(image, 0, 0);
    const [left, top] = this.place([area.x, area.y]);
    const [right, bottom] = this.place([area.x + area.width, area.y + area.height]);
    this.context.save();
    this.context.transform((right - left) / width, 0, 0, (bottom - top) / height, left, top);
    this.context.drawImage(scratch.canvas, 0, 0);
    this.context.restore();
  }

  /** Any CSS colour, as the canvas reads it. */
  rgb(color: string): Rgb {
    const known = this.rgbs.get(color);
    if (known) return known;
    this.swatch ??= this.scratch(1, 1);
    Object.assign(this.swatch, { globalCompositeOperation: "copy", fillStyle: color }).fillRect(0, 0, 1, 1);
    const [red = 0, green = 0, blue = 0] = this.swatch.getImageData(0, 0, 1, 1).data;
    this.rgbs.set(color, [red, green, blue]);
    return [red, green, blue];
  }

  private scratch(width: number, height: number): CanvasRenderingContext2D {
    // Outside browsers, a canvas's own class makes more of them.
    const Canvas = globalThis.OffscreenCanvas ?? this.context.canvas.constructor;
    const canvas: Pick<OffscreenCanvas, keyof DrawingCanvas> = new Canvas(width, height);
    return canvas.getContext("2d", { willReadFrequently: true }) as unknown as CanvasRenderingContext2D;
  }
}
