// The rules of the options that several calls share.

import { TASK_NAMES } from "../../shared/facts.js";
import { classOf } from "../../shared/platform.js";
import type {
  AlphaOptions,
  CreateOptions,
  EngineOptions,
  FetchOptions,
  HostOptions,
  ModelOptions,
  PixelOptions,
  PredictOptions,
  TileOptions,
} from "../../shared/types.js";
import { isFileSource } from "../loading/file-source.js";
import {
  callback,
  finite,
  flag,
  limit,
  listOf,
  nested,
  oneOf,
  type Rule,
  type Rules,
  refuseOption,
  rule,
  share,
  text,
  wholeNumber,
} from "./check.js";

const side = wholeNumber(1, 16384);
const pair = (expected: string) => listOf(side, expected, (length) => length === 2);
const triple = (item: Rule) => listOf(item, "3 numbers", (length) => length === 3);

export const size: Rule = (value, name) =>
  typeof value === "number" ? side(value, name) : pair("a number or [width, height]")(value, name);

// By its members, so that the signal of another realm or of a polyfill passes.
export const signal = rule(
  "an AbortSignal, such as `controller.signal`",
  (value: AbortSignal) =>
    typeof value.throwIfAborted === "function" && typeof value.addEventListener === "function",
);

const isFileOrObject = (value: unknown) => isFileSource(value) || classOf(value) === "Object";

export const labels = rule(
  'an array of names, a map from ids, "coco" or a file',
  (value) => isFileOrObject(value) || Array.isArray(value) || classOf(value) === "Map",
);

export const HOST_RULES: Rules<HostOptions> = {
  worker: flag,
  assetsUrl: rule("a URL", (value) => /^(String|URL)$/.test(classOf(value))),
};

export const FETCH_RULES: Rules<FetchOptions> = { cache: flag, signal, onProgress: callback };

export const ALPHA_RULES: Rules<AlphaOptions> = { alpha: oneOf("white", "ignore") };

const RANGES = "[0, 1], [-1, 1] or [0, 255]";

export const PIXEL_RULES: Rules<PixelOptions> = {
  resize: oneOf("stretch", "letterbox", "letterbox-top-left", "center-crop"),
  colorOrder: oneOf("rgb", "bgr"),
  pixelRange(value, name) {
    const range = listOf(finite, RANGES)(value, name);
    return ["0,1", "-1,1", "0,255"].includes(String(range)) ? range : refuseOption(name, value, RANGES);
  },
  mean: triple(finite),
  std: triple(rule("numbers other than 0", (value) => Number.isFinite(value) && value !== 0)),
};

export const MODEL_RULES: Rules<ModelOptions> = {
  labels,
  inputSize: size,
  family: text,
  task: oneOf(...TASK_NAMES),
  kptShape: pair("[keypoints, values for each]"),
  ...PIXEL_RULES,
  applySoftmax: flag,
  sidecar: rule("a file or an object", isFileOrObject),
  externalData: rule("a file, or an object of files", (value: object) =>
    classOf(value) === "Object" ? Object.values(value).every(isFileSource) : isFileSource(value),
  ),
};

const tileOptions = nested<TileOptions>({
  size: side,
  overlap: rule("a number from 0 to 0.9", (value) => typeof value === "number" && value >= 0 && value <= 0.9),
});

export const PREDICT_RULES: Rules<PredictOptions> = {
  confThreshold: share,
  iouThreshold: share,
  maxDetections: limit,
  classes: listOf(
    rule("ids or names", (value) => typeof value === "string" || Number.isInteger(value)),
    "an array of ids or names",
  ),
  agnostic: flag,
  raiseOnEmpty: flag,
  topK: limit,
  tiles(value, name) {
    if (typeof value === "boolean") return value;
    return classOf(value) === "Object"
      ? tileOptions(value, name)
      : refuseOption(name, value, "true, false or { size, overlap }");
  },
  ...ALPHA_RULES,
  signal,
  onProgress: callback,
};

export const ENGINE_RULES: Rules<EngineOptions> = {
  widenHalf: flag,
  engine: oneOf("auto", "builtin", "onnxruntime", "litert"),
  providers: listOf(oneOf("wasm", "webgpu"), "a list of providers", (length) => length > 0),
  threads: limit,
};

export const CREATE_RULES: Rules<CreateOptions> = {
  ...MODEL_RULES,
  ...ENGINE_RULES,
  ...HOST_RULES,
  ...FETCH_RULES,
  ...PREDICT_RULES,
};
