import type { Model } from "../tasks/model.js";

// The first calls of a model are slow, so one late frame is no reason for another worker.
const LATE_FRAMES_TO_GROW = 3;

/** The model, and the copies of it that a stream has needed so far. Each works on one frame at a time. */
export class Lanes {
  readonly models: [Model, ...Model[]];
  private lateFrames = 0;
  private growing = false;
  private closed = false;

  constructor(model: Model) {
    this.models = [model];
  }

  /** Notes how long a frame took, and adds a lane if these keep falling behind one frame every `interval` ms. */
  record(duration: number, interval: number, limit: number): void {
    this.lateFrames = duration > interval * this.models.length ? this.lateFrames + 1 : 0;
    if (this.lateFrames < LATE_FRAMES_TO_GROW || this.growing || this.closed || this.models.length >= limit)
      return;
    this.growing = true;
    // A copy that cannot start costs only speed, and is not tried again.
    this.grow().catch(() => {});
  }

  close(): void {
    this.closed = true;
    for (const copy of this.models.splice(1)) copy.dispose();
  }

  private async grow(): Promise<void> {
    const copy = await this.models[0].replicate();
    if (this.closed) return copy.dispose();
    this.models.push(copy);
    this.lateFrames = 0;
    this.growing = false;
  }
}
