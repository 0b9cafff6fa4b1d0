import type { ImageSource, PredictOptions } from "../../shared/types.js";

export type StreamSource = HTMLVideoElement | MediaStream | AsyncIterable<ImageSource>;

/** The type of a kept frame: an iterable's own image, or a copy of the video's picture. */
export type FrameOf<Source> = Source extends AsyncIterable<infer Image> ? Image : ImageBitmap;

export interface StreamOptions extends PredictOptions {
  /** Give each detection a `trackId` that stays with its object. */
  track?: boolean;
  /** Take at most this many frames a second. */
  maxFps?: number;
  /** At most this many frames are worked on at once. The default is 2 for a video on a page without threads, else 1. */
  workers?: number;
  /** Give each result its `frame`, which lives until the loop asks for the next result or ends. */
  keepFrame?: boolean;
  /** Ends the loop, with no error. */
  signal?: AbortSignal;
}

export type StreamResult<Outcome, Frame = unknown> = Outcome & { timestamp: number; frame?: Frame };

export interface ResultStream<Outcome, Frame = unknown> extends AsyncIterable<StreamResult<Outcome, Frame>> {
  /** Changes these options from the next frame on. A paused video's frame is looked at again. */
  update(options: Omit<StreamOptions, "signal">): void;
}
