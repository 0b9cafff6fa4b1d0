import type { DecodeOptions } from "../../shared/core-values.js";
import type { Speed } from "../../shared/types.js";
import type { Call } from "../context.js";
import type { CoreImage, Prediction } from "../core/bindings.js";
import type { Core } from "../core/instantiate.js";
import type { ModelRunner } from "./model-runner.js";

/** One picture on its way through a job that runs a model on it several times. */
export interface Picture {
  core: Core;
  call: Call;
  runner: ModelRunner;
  image: CoreImage;
  into: Prediction;
  options: DecodeOptions;
  speed: Speed;
}
