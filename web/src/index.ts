export * from "./caller/fuse/index.js";
/** @internal */
export { registerBackend } from "./caller/host/backend-files.js";
export * from "./caller/lfm2/index.js";
export * from "./caller/network/index.js";
/** @internal */
export { checkOptions, rule } from "./caller/options/check.js";
export type * from "./caller/results/detection.js";
export { BoundingBox, type OrientedBox, type Point } from "./caller/results/geometry.js";
export { Mask } from "./caller/results/mask.js";
export * from "./caller/results/results.js";
export type * from "./caller/stream/index.js";
export { Task } from "./caller/tasks/task.js";
export * from "./caller/tasks/tasks.js";
export * from "./caller/tools.js";
export * from "./caller/track/index.js";
/** @internal */
export { provideModule } from "./shared/assets.js";
export {
  FusionError,
  ImageLoadError,
  InferenceError,
  LabelMapError,
  ModelLoadError,
  NoDetectionsError,
  ProviderNotAvailableError,
  VisionError,
} from "./shared/errors.js";
export { hasFloat16Array } from "./shared/platform.js";
export type * from "./shared/types.js";
