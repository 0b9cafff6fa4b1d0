import type { Result } from "../results/results.js";
import type { Model } from "../tasks/model.js";
import type { Frame, Frames } from "./frames.js";
import { Lanes } from "./lanes.js";
import type { StreamOptions } from "./types.js";

export type Settings = StreamOptions & Required<Pick<StreamOptions, "workers" | "maxFps">>;

export type Predict = (lane: Model, frame: Frame, settings: Settings) => Promise<Result>;

export interface Finished {
  result: Result;
  frame: Frame;
  /** Those that the frame was taken under. */
  settings: Settings;
}

interface Job {
  lane: Model;
  frame: Promise<Frame | undefined>;
  finished: Promise<Finished | undefined>;
  /** Set once it has settled: the time after which a new frame would have given a fresher result. */
  staleAt?: number;
}

/** Moves frames through the lanes, and only while a result is asked for, so that no queue can form. */
export class Pump {
  settings: Settings;
  private readonly lanes: Lanes;
  private readonly predict: Predict;
  private readonly jobs: Job[] = [];
  private frames: Frames | undefined;
  private startedAt = Number.NEGATIVE_INFINITY;
  private duration = 0;
  private wake = () => {};

  constructor(model: Model, settings: Settings, predict: Predict) {
    this.lanes = new Lanes(model);
    this.settings = settings;
    this.predict = predict;
  }

  update(settings: Settings): void {
    this.settings = settings;
    this.frames?.repeat?.();
    this.wake();
  }

  /** Yields in the order of the frames. Each frame is freed when the next is asked for. */
  async *run(open: (wake: () => void) => Frames, signal: AbortSignal): AsyncGenerator<Finished> {
    const wake = () => this.wake();
    const frames = open(wake);
    this.frames = frames;
    signal.addEventListener("abort", wake);
    try {
      while (!signal.aborted) {
        const [oldest] = this.jobs;
        if (oldest?.staleAt !== undefined) {
          const finished = await oldest.finished;
          if (finished && !(frames.hasNewer && performance.now() > oldest.staleAt)) yield finished;
          release(oldest);
          this.jobs.shift();
        } else if (oldest || !frames.end) {
          await this.startOrSleep(frames);
        } else if ("error" in frames.end) {
          throw frames.end.error;
        } else return;
      }
    } finally {
      frames.close();
      this.lanes.close();
      for (const job of this.jobs.splice(0)) release(job);
    }
  }

  private async startOrSleep(frames: Frames): Promise<void> {
    const { workers, maxFps } = this.settings;
    const lanes = this.lanes.models.slice(0, workers);
    const lane = lanes.find((model) => this.jobs.every((job) => job.lane !== model));
    // Lanes that start evenly apart give evenly spaced results.
    const stagger = this.jobs.length > 0 ? this.duration / (lanes.length + 0.5) : 0;
    const wait = this.startedAt + Math.max(1000 / maxFps, stagger) - performance.now();
    const frame = lane && wait <= 0 && frames.take();
    if (frame) return this.start(lane, frame, frames);

    const timer = wait > 0 ? setTimeout(() => this.wake(), wait) : undefined;
    await new Promise<void>((resolve) => {
      this.wake = resolve;
    });
    clearTimeout(timer);
  }

  private start(lane: Model, frame: Promise<Frame | undefined>, frames: Frames): void {
    const { settings } = this;
    const startedAt = performance.now();
    const finished = frame.then(
      async (frame) =>
        frame && {
          result: await this.predict(lane, frame, settings),
          frame,
          settings,
        },
    );
    const job: Job = { lane, frame, finished };
    const settle = () => {
      this.duration = performance.now() - startedAt;
      job.staleAt = performance.now() + this.duration + frames.interval;
      this.lanes.record(
        this.duration,
        Math.max(frames.interval, 1000 / settings.maxFps),
        this.settings.workers,
      );
      this.wake();
    };
    finished.then(settle, settle);
    this.startedAt = startedAt;
    this.jobs.push(job);
  }
}

function release({ frame }: Job): void {
  frame.then((taken) => taken?.close?.()).catch(() => {});
}
