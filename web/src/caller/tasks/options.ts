// From options that have been checked to what the core takes.
import type { DecodeOptions, SpecOptions } from "../../shared/core-values.js";
import { LabelMapError } from "../../shared/errors.js";
import { inNode, nodeModule } from "../../shared/platform.js";
import type {
  CreateOptions,
  ModelOptions,
  PredictOptions,
  TaskName,
  TileOptions,
} from "../../shared/types.js";

/** All but the labels, which may have to be fetched. */
export function toSpecOptions(options: ModelOptions, wanted: TaskName | undefined): SpecOptions {
  const { task, family, inputSize, kptShape, resize, colorOrder, pixelRange, mean, std, applySoftmax } =
    options;
  const [width, height] = typeof inputSize === "number" ? [inputSize, inputSize] : (inputSize ?? [0, 0]);
  return {
    wanted,
    task,
    family,
    inputSize: inputSize ? { width, height } : undefined,
    kptShape: kptShape && [...kptShape],
    resize,
    bgr: colorOrder && colorOrder === "bgr",
    pixelRange: pixelRange && [...pixelRange],
    mean: mean && [...mean],
    std: std && [...std],
    applySoftmax,
  };
}

export function toEngineOptions({ engine = "auto", providers = ["wasm"], widenHalf = false }: CreateOptions) {
  return { engine, providers: [...providers], widenHalf };
}

/** By default one core stays free for the page, where there are more than two. Past four, little is gained. */
export function threadCount({ threads }: CreateOptions): number {
  const cores = inNode
    ? nodeModule("os").availableParallelism()
    : globalThis.navigator?.hardwareConcurrency || 1;
  const wanted = threads ?? Math.min(cores > 2 ? cores - 1 : cores, 4);
  return inNode || globalThis.crossOriginIsolated ? wanted : 1;
}

function classIds(
  classes: NonNullable<PredictOptions["classes"]>,
  names: Readonly<Record<number, string>>,
): number[] {
  const all = Object.values(names);
  return classes.flatMap((wanted) => {
    // Some heads give ids without saying how many classes there are.
    if (typeof wanted === "number" && (wanted in names || all.length === 0)) return [wanted];
    const ids = Object.keys(names)
      .map(Number)
      .filter((id) => names[id] === wanted);
    if (ids.length > 0) return ids;
    const some = all.slice(0, 10).join(", ") + (all.length > 10 ? ", ..." : "");
    throw new LabelMapError(
      "class-unknown",
      `The model has no class ${JSON.stringify(wanted)}. Its ${all.length} are: ${some}`,
    );
  });
}

export function toDecodeOptions(
  options: PredictOptions,
  defaults: DecodeOptions,
  names: Readonly<Record<number, string>>,
): DecodeOptions {
  return {
    confThreshold: options.confThreshold ?? defaults.confThreshold,
    iouThreshold: options.iouThreshold ?? defaults.iouThreshold,
    maxDetections: options.maxDetections ?? defaults.maxDetections,
    topK: options.topK ?? defaults.topK,
    agnostic: options.agnostic ?? defaults.agnostic,
    classes: options.classes ? classIds(options.classes, names) : defaults.classes,
  };
}

export function toTileOptions(tiles: PredictOptions["tiles"]): TileOptions | undefined {
  return tiles === true ? {} : tiles || undefined;
}
