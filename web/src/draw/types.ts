import type { Detection } from "../caller/results/detection.js";

/** A browser's canvas, or one with the same API, such as that of `@napi-rs/canvas`. */
export interface DrawingCanvas {
  width: number;
  height: number;
  getContext(kind: "2d"): unknown;
}

export interface DrawOptions {
  /** The img or video that the canvas lies on. The canvas is then fitted to it and cleared. */
  over?: HTMLImageElement | HTMLVideoElement | HTMLCanvasElement;
  /** The picture is seen flipped left to right. With `over`, the default is whether CSS flips it. */
  mirror?: boolean;
  /** CSS colours: a list that track ids or class ids go round, or a colour for each class name. */
  colors?: readonly string[] | Readonly<Record<string, string>>;
  /** `false` for no text, or the text for each detection. */
  label?: boolean | ((detection: Detection) => string);
}

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Where things go, in the units that the context has been set to. */
export interface View {
  /** From those units to the canvas's pixels. */
  transform: [a: number, b: number, c: number, d: number, e: number, f: number];
  /** The whole picture. */
  picture: Rect;
  /** The part of it that shows. */
  visible: Rect;
  mirror: boolean;
}
