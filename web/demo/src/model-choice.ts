// From the files that a visitor brings to a task.
import { type AnyTask, type CreateOptions, DetectClassify, load, type ModelOptions } from "saccade-vision";
import "saccade-vision/litert";
import defaultModelUrl from "saccade-vision/models/codes.onnx?url";
import "saccade-vision/webgpu";

export interface ModelFiles {
  name: string;
  source: File | string;
  /** Its weights, its JSON sidecar and its labels. */
  companions: File[];
}

export interface ModelChoice {
  main: ModelFiles;
  classifier?: ModelFiles;
  /** An engine's name, "auto" or "webgpu". */
  engine: string;
  family?: string;
  widenHalf?: boolean;
}

export const DEFAULT_MODEL: ModelFiles = {
  name: "QR codes and barcodes",
  source: defaultModelUrl,
  companions: [],
};

const isModel = ({ name }: File) => /\.(onnx|tflite)$/i.test(name);
const isCompanion = ({ name }: File) => /(\.json|\.txt|\.bin|\.weights|[._]data)$/i.test(name);

/** Companions that come without a model belong to the one that was chosen before. */
export function sortFiles(files: File[], before: ModelFiles | undefined): ModelFiles {
  const model = files.find(isModel) ?? files.find((file) => !isCompanion(file));
  if (!model && before) return { ...before, companions: [...files, ...before.companions] };
  const source = model ?? (files[0] as File);
  return { name: source.name, source, companions: files.filter((file) => file !== source && !isModel(file)) };
}

export function fileOptions({ name: model, companions }: ModelFiles): ModelOptions {
  const ending = (suffix: string) => companions.find(({ name }) => name.toLowerCase().endsWith(suffix));
  const weights = companions.filter(({ name }) => !/\.(json|txt)$/i.test(name));
  // Only TFLite has sidecars.
  const [sidecar, jsonLabels] = /\.onnx$/i.test(model) ? [undefined, ending(".json")] : [ending(".json")];
  return {
    sidecar,
    labels: ending(".txt") ?? jsonLabels,
    externalData:
      weights.length > 1 ? Object.fromEntries(weights.map((file) => [file.name, file])) : weights[0],
  };
}

function engineOptions(engine: string): CreateOptions {
  return engine === "webgpu"
    ? { providers: ["webgpu", "wasm"] }
    : { engine: engine as CreateOptions["engine"] };
}

export async function openTask(
  { main, classifier, engine, family, widenHalf }: ModelChoice,
  extra: CreateOptions,
): Promise<AnyTask> {
  const options = { ...fileOptions(main), ...engineOptions(engine), family, widenHalf, ...extra };
  if (!classifier) return load(main.source, options);
  const pair = { detector: main.source, classifier: classifier.source };
  return DetectClassify.create(pair, { ...options, classifier: fileOptions(classifier) });
}
