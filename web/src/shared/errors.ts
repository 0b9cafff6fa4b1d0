/** The base of every error that this package throws. `code` is stable; the message is for people. */
export class VisionError extends Error {
  override name = "VisionError";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A model, or a file that running it needs, cannot be fetched, read or used. */
export class ModelLoadError extends VisionError {
  override name = "ModelLoadError";
}

/** A picture cannot be fetched or decoded. The task works on. */
export class ImageLoadError extends VisionError {
  override name = "ImageLoadError";
}

/** A call failed while it ran. */
export class InferenceError extends VisionError {
  override name = "InferenceError";
}

/** Class names do not fit the model. */
export class LabelMapError extends VisionError {
  override name = "LabelMapError";
}

/** Two models cannot be fused. */
export class FusionError extends VisionError {
  override name = "FusionError";
}

/** Nothing was found, and `raiseOnEmpty` is set. */
export class NoDetectionsError extends VisionError {
  override name = "NoDetectionsError";
}

/** None of the wanted providers or engines can run here. */
export class ProviderNotAvailableError extends VisionError {
  override name = "ProviderNotAvailableError";
}

const CLASSES = {
  VisionError,
  ModelLoadError,
  ImageLoadError,
  InferenceError,
  LabelMapError,
  FusionError,
  NoDetectionsError,
  ProviderNotAvailableError,
};

/** An error as it crosses from a worker, or from another bundle with its own copy of the classes. */
export interface ErrorRecord {
  name: keyof typeof CLASSES;
  code: string;
  message: string;
}

export function isErrorRecord(error: unknown): error is ErrorRecord {
  return Object.hasOwn(CLASSES, (error as ErrorRecord | undefined)?.name ?? "");
}

export function toRecord({ name, code, message }: VisionError | ErrorRecord): ErrorRecord {
  return { name: name as ErrorRecord["name"], code, message };
}

export function reviveError({ name, code, message }: ErrorRecord): VisionError {
  return new CLASSES[name](code, message);
}

export function messageOf(error: unknown): string {
  return String((error as Error | undefined)?.message ?? error);
}

/** Whether this is how an engine, or JavaScript itself, says that an allocation has failed. */
export function lacksMemory(thrown: unknown): boolean {
  return /bad_alloc|out of memory|allocation failed|(failed to|could not|cannot) allocate/i.test(
    messageOf(thrown),
  );
}

export function outOfMemory(): InferenceError {
  return new InferenceError(
    "out-of-memory",
    "WebAssembly ran out of memory. Use a smaller picture or model.",
  );
}

/** For what was thrown by a trap, a failed allocation or a fault of ours. */
export function fatalError(thrown: unknown): InferenceError {
  if (lacksMemory(thrown)) return outOfMemory();
  return new InferenceError(
    "crashed",
    `The call crashed (${messageOf(thrown)}). The next one starts afresh.`,
  );
}

/** After such an error, a runtime's memory cannot be trusted, or is as large as it can get. */
export function isFatal({ code }: ErrorRecord): boolean {
  return code === "crashed" || code === "out-of-memory";
}

/** The same error, with a sentence before its own. */
export function withPreface(preface: string, error: unknown): unknown {
  return isErrorRecord(error)
    ? reviveError({ ...toRecord(error), message: `${preface} ${error.message}` })
    : error;
}

/** The same error, starting with the name of the file that it is about. */
export function naming(name: string, error: unknown): unknown {
  return withPreface(`${name}:`, error);
}
