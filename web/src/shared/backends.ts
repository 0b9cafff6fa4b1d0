// Where the files of the engines outside the core are.

export type BackendName = "onnxruntime" | "webgpu" | "litert";

/** The absolute URLs of the files that an engine outside the core loads, by role. */
export type BackendFiles = Record<string, string>;

export type Backends = Partial<Record<BackendName, BackendFiles>>;
