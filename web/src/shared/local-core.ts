// The few parts of the core that the caller's thread uses directly, for quick, synchronous jobs.

import type { Columns, Rect } from "./core-values.js";
import type { ErrorRecord } from "./errors.js";
import type { Lfm2VlLayout, Lfm2VlSettings } from "./lfm2-types.js";
import type { Size } from "./types.js";

/** A C++ object, which lives until it is deleted. */
export interface Handle {
  delete(): void;
}

export interface CompiledCore {
  module: WebAssembly.Module;
  shared: boolean;
}

export interface CoreTracker extends Handle {
  /** An id for each detection, or 0 for one that is not to be reported. */
  update(
    boxes: Pick<Columns, "xyxy" | "conf" | "cls">,
    width: number,
    seconds: number,
    confThreshold: number,
  ): Int32Array;
}

export interface View {
  resized: Size;
  window: Rect;
}

export interface Planner extends Handle {
  layout(width: number, height: number): Lfm2VlLayout;
  promptText(layout: Lfm2VlLayout): string;
  views(image: Size): View[];
  patchBudget(): number;
}

export interface Support {
  /** Whether its results were compared with Python's on a real export. */
  checked: boolean;
  checkedBy?: "ci" | "script";
  /** The release that the script compared with. */
  toolkit?: string;
  /** Why it does not run. */
  reason?: string;
}

export interface FamilyRow {
  family: string;
  task: string;
  onnx: Support;
  tflite: Support;
}

export interface LocalCore {
  memory: WebAssembly.Memory;
  /** Turns whatever a call into the core threw into one of our errors, and leaves the core usable if it can be. */
  explain(thrown: unknown): ErrorRecord;
  Tracker: new (maxLostSeconds: number) => CoreTracker;
  Lfm2Planner: new (settings: Lfm2VlSettings) => Planner;
  families(): FamilyRow[];
}
