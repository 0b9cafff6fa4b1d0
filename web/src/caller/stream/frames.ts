import type { ImageSource } from "../../shared/types.js";

export interface Frame {
  image: ImageSource;
  /** In milliseconds. */
  timestamp: number;
  /** Frees the image, where the stream owns it. */
  close?(): void;
}

/** A supply of frames. It calls the `wake` that it was made with whenever its answers may have changed. */
export interface Frames {
  /** Whether a frame has come that makes the earlier ones out of date. */
  readonly hasNewer: boolean;
  /** The milliseconds between two frames, or 0 where they come on demand. */
  readonly interval: number;
  /** Set once no more frames will come. */
  readonly end: { error?: unknown } | undefined;
  /** The next frame, if there is one yet. It resolves to nothing if it turns out to have no pixels. */
  take(): Promise<Frame | undefined> | undefined;
  /** Offers the last frame again, where it is still at hand. */
  repeat?(): void;
  close(): void;
}
