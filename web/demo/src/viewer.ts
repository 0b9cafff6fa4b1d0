// Runs the task on what the stage shows, and draws the result.
import type { AnyTask, Result, ResultStream } from "saccade-vision";
import { draw } from "saccade-vision/draw";
import { byId, input } from "./dom.js";
import { saveJson, showResult } from "./results-panel.js";
import { readSettings } from "./settings.js";
import { picture, shownElement, shownPicture, video } from "./stage.js";
import { hideBusy, showBusy, showError, showProgress } from "./status.js";
import { drawTileGrid } from "./tile-grid.js";

const FPS_WINDOW = 12;
const SLOW_MS = 400;

const overlay = byId<HTMLCanvasElement>("overlay");

export class Viewer {
  private task: AnyTask | undefined;
  private result: Result | undefined;
  private stream: ResultStream<Result> | undefined;
  private running = new AbortController();

  constructor() {
    const redraw = () => this.redraw();
    new ResizeObserver(redraw).observe(byId("stage"));
    picture.addEventListener("load", redraw);
    byId("view").addEventListener("input", redraw);
    byId("save").addEventListener("click", () => this.result && saveJson(this.result));
  }

  use(task: AnyTask | undefined): void {
    this.task = task;
    this.restart();
  }

  /** Leaves the last result on show, and the processor free, until the next `use`. */
  rest(): void {
    this.task = undefined;
    this.run();
  }

  /** Call when the stage shows something else. */
  restart(): void {
    this.show(undefined);
    this.run();
  }

  applySettings(): void {
    if (this.stream) this.stream.update(readSettings());
    else this.run();
  }

  private async run(): Promise<void> {
    this.running.abort();
    this.running = new AbortController();
    this.stream = undefined;
    const { signal } = this.running;
    const source = shownPicture();
    if (!this.task) return;
    hideBusy();
    try {
      await (source ? this.lookAt(this.task, source, signal) : this.follow(this.task, signal));
    } catch (error) {
      if (!signal.aborted) showError(error);
    }
  }

  private async lookAt(task: AnyTask, source: File | string, signal: AbortSignal): Promise<void> {
    const slow = setTimeout(showBusy, SLOW_MS, "Looking at the picture");
    try {
      const { track: _, ...settings } = readSettings();
      const [result] = await task.predict(source, { ...settings, signal, onProgress: showProgress });
      this.show(result);
    } finally {
      clearTimeout(slow);
      if (!signal.aborted) hideBusy();
    }
  }

  private async follow(task: AnyTask, signal: AbortSignal): Promise<void> {
    let times: number[] = [];
    this.stream = task.stream(video, { ...readSettings(), signal, onProgress: () => {} });
    try {
      for await (const result of this.stream) {
        const now = performance.now();
        times = [...times.slice(-FPS_WINDOW), now];
        this.show(result, (1000 * (times.length - 1)) / (now - (times[0] ?? now)) || 0);
      }
    } finally {
      if (!signal.aborted) this.stream = undefined;
    }
  }

  private show(result: Result | undefined, fps?: number): void {
    this.result = result;
    showResult(result, fps);
    this.redraw();
  }

  private redraw(): void {
    const over = shownElement();
    byId("stage").classList.toggle("mirrored", input("mirror").checked);
    overlay.hidden = !this.result || !input("show-result").checked;
    if (this.result && !overlay.hidden) draw(overlay, this.result, { over });
    drawTileGrid(over).catch(showError);
  }
}
