import { classOf } from "../../shared/platform.js";
import type { ImageSource } from "../../shared/types.js";
import type { Frame, Frames } from "./frames.js";

/** Asks an iterable for an image only when one can be worked on, so none is skipped and none waits. */
export class IterableFrames implements Frames {
  readonly hasNewer = false;
  readonly interval = 0;
  end: Frames["end"];
  private readonly iterator: AsyncIterator<ImageSource>;
  private readonly wake: () => void;
  private readonly startedAt = performance.now();
  private asked = false;
  private arrived: Frame | undefined;

  constructor(images: AsyncIterable<ImageSource>, wake: () => void) {
    this.iterator = images[Symbol.asyncIterator]();
    this.wake = wake;
  }

  take(): Promise<Frame> | undefined {
    const frame = this.arrived;
    this.arrived = undefined;
    if (!frame && !this.asked && !this.end) this.ask();
    return frame && Promise.resolve(frame);
  }

  close(): void {
    this.arrived?.close?.();
    // Not awaited: an iterator that waits for its next image would hold up the end of the loop.
    if (!this.end) Promise.resolve(this.iterator.return?.()).catch(() => {});
    this.end = {};
  }

  private async ask(): Promise<void> {
    this.asked = true;
    try {
      const { done, value } = await this.iterator.next();
      if (done) this.end = {};
      else if (this.end) this.toFrame(value).close?.();
      else this.arrived = this.toFrame(value);
    } catch (error) {
      this.end = { error };
    }
    this.asked = false;
    this.wake();
  }

  private toFrame(image: ImageSource): Frame {
    const { timestamp = performance.now() - this.startedAt } = (image ?? {}) as { timestamp?: number };
    if (classOf(image) !== "VideoFrame") return { image, timestamp };
    // A camera or decoder stalls when its frames are left open. Their time is in microseconds.
    return { image, timestamp: timestamp / 1000, close: () => (image as VideoFrame).close() };
  }
}
