import type { Progress } from "../shared/types.js";
import type { Core } from "./core/instantiate.js";
import type { Threads } from "./threads.js";

/** What a service has for the life of its runtime. C++ objects that live as long need no deleting. */
export interface Context {
  core: Core;
  threads: Threads;
  /** For what does not go with the core's memory. */
  onClose(cleanup: () => unknown): void;
}

/** What a method has for one call. */
export interface Call {
  progress(progress: Progress): void;
  /** Await this between the steps of a long job. It throws once the call is aborted. */
  checkpoint(): Promise<void>;
}
