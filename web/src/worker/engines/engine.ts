import type { BackendFiles } from "../../shared/backends.js";
import type { Feed } from "../core/bindings.js";

export interface OutputTensor {
  dims: readonly number[];
  /** Of the type that the header declares. */
  data: ArrayBufferView;
}

export interface EngineJob {
  /** A view of the core's memory, valid until the model has loaded. */
  model: Uint8Array;
  /** Undefined unless the engine's entry point was imported. */
  files: BackendFiles | undefined;
  threads: number;
}

export interface LoadedModel {
  /** Gives the outputs in the header's order. */
  run(feeds: Feed[]): Promise<OutputTensor[]>;
  release(): Promise<void>;
}

/** A started copy of an engine outside the core, with a wasm memory of its own. It takes one call at a time. */
export interface EngineInstance {
  /** How many it really uses. */
  threads: number;
  /** Set by a failure after which its memory cannot be trusted. */
  broken: boolean;
  load(job: EngineJob): Promise<LoadedModel>;
}
