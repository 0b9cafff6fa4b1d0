/** @internal */
export { provideModule } from "./assets.js";
/** @internal */
export { registerBackend } from "./backends.js";
export * from "./compose/index.js";
export {
  FusionError,
  ImageLoadError,
  InferenceError,
  LabelMapError,
  ModelLoadError,
  NoDetectionsError,
  ProviderNotAvailableError,
  VisionError,
} from "./errors.js";
export * from "./lfm2/index.js";
/** @internal */
export { checkDrawOptions } from "./options/draw-rules.js";
export { hasFloat16Array } from "./platform.js";
export type * from "./results/detection.js";
export { BoundingBox, type OrientedBox, type Point } from "./results/geometry.js";
export { Mask } from "./results/mask.js";
export * from "./results/results.js";
export type * from "./stream/index.js";
export { Task } from "./tasks/task.js";
export * from "./tasks/tasks.js";
export * from "./tools.js";
export * from "./track/index.js";
export type * from "./types.js";
