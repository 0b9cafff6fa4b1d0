// Checks the caller's options and copies them to plain values: a proxy, such as Vue's, cannot be sent to a worker.
import type { DecodeOptions, SpecOptions } from "../core/types.js";
import { LabelMapError, VisionError } from "../errors.js";
import { inNode, nodeModule } from "../platform.js";
import type {
  CreateOptions,
  ModelOptions,
  PredictOptions,
  Provider,
  TaskName,
  TileOptions,
} from "../types.js";

const TASKS: TaskName[] = [
  "detect",
  "segment",
  "pose",
  "obb",
  "classify",
  "detect-classify",
  "semantic",
  "embed",
  "edge",
  "restore",
];
const MAX_INT = 2 ** 31 - 1;
const MAX_SIDE = 16384;

export function refuseOption(name: string, value: unknown, expected: string): never {
  const shown = typeof value === "number" ? value : JSON.stringify(value);
  throw new VisionError("invalid-option", `\`${name}\` must be ${expected}, not ${shown}.`);
}

export function share(name: string, value: number): number {
  return typeof value === "number" && value >= 0 && value <= 1
    ? value
    : refuseOption(name, value, "a number from 0 to 1");
}

/** Infinity stands for no limit. */
export function count(name: string, value: number, most = MAX_INT): number {
  if (value === Number.POSITIVE_INFINITY && most === MAX_INT) return most;
  return Number.isInteger(value) && value >= 1 && value <= most
    ? value
    : refuseOption(name, value, `a whole number from 1 to ${most}`);
}

export function oneOf<Value extends string>(name: string, value: Value, allowed: readonly Value[]): Value {
  return allowed.includes(value) ? value : refuseOption(name, value, `one of ${allowed.join(", ")}`);
}

function numbers(name: string, values: readonly number[] | undefined, length: number): number[] | undefined {
  if (values === undefined) return undefined;
  return values?.length === length && values.every(Number.isFinite)
    ? [...values]
    : refuseOption(name, values, `${length} numbers`);
}

/** All but the labels, which may have to be fetched. */
export function toSpecOptions(options: ModelOptions, wanted: TaskName | undefined): SpecOptions {
  const { task, family, inputSize, resize, colorOrder, applySoftmax } = options;
  const pixelRange = numbers("pixelRange", options.pixelRange, 2);
  if (pixelRange && !["0,1", "-1,1", "0,255"].includes(String(pixelRange)))
    refuseOption("pixelRange", pixelRange, "[0, 1], [-1, 1] or [0, 255]");
  const sides = typeof inputSize === "number" ? [inputSize, inputSize] : numbers("inputSize", inputSize, 2);
  const [width = 0, height = 0] = sides?.map((side) => count("inputSize", side, MAX_SIDE)) ?? [];
  const std = numbers("std", options.std, 3);
  if (std?.includes(0)) refuseOption("std", std, "3 numbers other than 0");
  return {
    wanted,
    task: task && oneOf("task", task, TASKS),
    family: family && String(family),
    inputSize: sides && { width, height },
    kptShape: numbers("kptShape", options.kptShape, 2)?.map((size) => count("kptShape", size, MAX_SIDE)),
    resize: resize && oneOf("resize", resize, ["stretch", "letterbox", "letterbox-top-left", "center-crop"]),
    bgr: colorOrder && oneOf("colorOrder", colorOrder, ["rgb", "bgr"]) === "bgr",
    pixelRange,
    mean: numbers("mean", options.mean, 3),
    std,
    applySoftmax: applySoftmax ?? undefined,
  };
}

export function toEngineOptions({ engine = "auto", providers = ["wasm"], widenHalf }: CreateOptions) {
  if (!Array.isArray(providers) || providers.length === 0)
    refuseOption("providers", providers, "a list of providers");
  return {
    engine: oneOf("engine", engine, ["auto", "builtin", "onnxruntime", "litert"]),
    providers: providers.map((provider) => oneOf<Provider>("providers", provider, ["wasm", "webgpu"])),
    widenHalf: Boolean(widenHalf),
  };
}

/** By default one core stays free for the page, where there are more than two. Past four, little is gained. */
export function threadCount({ threads }: CreateOptions): number {
  const cores = inNode
    ? nodeModule("os").availableParallelism()
    : globalThis.navigator?.hardwareConcurrency || 1;
  const wanted =
    threads === undefined ? Math.min(cores > 2 ? cores - 1 : cores, 4) : count("threads", threads);
  return inNode || globalThis.crossOriginIsolated ? wanted : 1;
}

function classIds(
  classes: NonNullable<PredictOptions["classes"]>,
  names: Readonly<Record<number, string>>,
): number[] {
  if (!Array.isArray(classes)) refuseOption("classes", classes, "an array of ids or names");
  const all = Object.values(names);
  return classes.flatMap((wanted) => {
    // Some heads give ids without saying how many classes there are.
    if (Number.isInteger(wanted) && (wanted in names || all.length === 0)) return [wanted];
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
    confThreshold: share("confThreshold", options.confThreshold ?? defaults.confThreshold),
    iouThreshold: share("iouThreshold", options.iouThreshold ?? defaults.iouThreshold),
    maxDetections: count("maxDetections", options.maxDetections ?? defaults.maxDetections),
    topK: count("topK", options.topK ?? defaults.topK),
    agnostic: Boolean(options.agnostic ?? defaults.agnostic),
    classes: options.classes ? classIds(options.classes, names) : defaults.classes,
  };
}

export function toTileOptions(tiles: PredictOptions["tiles"]): TileOptions | undefined {
  if (!tiles) return undefined;
  const { size, overlap } = tiles === true ? ({} as TileOptions) : tiles;
  if (overlap !== undefined && share("tiles.overlap", overlap) > 0.9)
    refuseOption("tiles.overlap", overlap, "at most 0.9");
  return { size: size === undefined ? undefined : count("tiles.size", size, MAX_SIDE), overlap };
}
