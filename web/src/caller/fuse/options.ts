import type { FuseJob } from "../../shared/jobs.js";
import type { FetchOptions, HostOptions, Labels, ModelOptions, PixelOptions } from "../../shared/types.js";
import {
  checkOptions,
  flag,
  nested,
  oneOf,
  positive,
  type Rules,
  refuseOption,
  rule,
  share,
  wholeNumber,
} from "../options/check.js";
import { FETCH_RULES, HOST_RULES, labels, MODEL_RULES, PIXEL_RULES, size } from "../options/rules.js";
import { toSpecOptions } from "../tasks/options.js";

const CROP_SOURCES = ["detector_input", "original"] as const;
const NORMALIZATIONS = ["auto", "imagenet", "ultralytics", "none"] as const;

/** What a file does not say of itself. */
type StageOptions = Pick<ModelOptions, "family" | "externalData">;

/** How the classifier's pixels are prepared. A fused file always stretches its crops. */
type CropOptions = Omit<PixelOptions, "resize"> & { resize?: "stretch" };

export interface FuseOptions extends CropOptions, HostOptions, FetchOptions {
  /** Crop from the detector's letterboxed input, which is the default, or from the full-size picture. */
  cropSource?: (typeof CROP_SOURCES)[number];
  /** How many crops every run classifies. The default is 20. With `null`, one for each object found. */
  maxDetections?: number | null;
  /** Written into the file, so a caller can raise it but not lower it. The default is 0.25. */
  confThreshold?: number;
  /** Written into the file. The default is 0.45. */
  iouThreshold?: number;
  /** The default is 4 times `maxDetections`, or 300. */
  maxBoxesPerClass?: number;
  /** For a detector with a dynamic size. */
  inputSize?: ModelOptions["inputSize"];
  /** For a classifier with a dynamic size. */
  cropSize?: ModelOptions["inputSize"];
  /** The classifier's mean and std, by name. The default, `"auto"`, is what `Classifier` would use. */
  normalization?: (typeof NORMALIZATIONS)[number];
  /** Multiplies a crop, which is from 0 to 1, before `mean` and `std` apply. The default is 1. */
  inputScale?: number;
  /** Samples along each axis of a crop's pixel. The default, 0, adapts to the box. */
  samplingRatio?: number;
  /** Whether a reader of the file must apply a softmax. The default is to, unless the classifier does. */
  applySoftmax?: boolean;
  detectorLabels?: Labels;
  classifierLabels?: Labels;
  /** Run the fused file once, on onnxruntime, before returning it. The default is true. */
  validate?: boolean;
  detector?: StageOptions;
  /** Its pixels may be described here too, as for `DetectClassify`. */
  classifier?: StageOptions & CropOptions;
}

const STAGE_RULES = { family: MODEL_RULES.family, externalData: MODEL_RULES.externalData };
const CROP_RULES: Rules<CropOptions> = {
  ...PIXEL_RULES,
  resize: rule('"stretch", as a fused file stretches every crop', (value) => value === "stretch"),
};
const boxCount = wholeNumber(1, 100_000);

const FUSE_RULES: Rules<FuseOptions> = {
  cropSource: oneOf(...CROP_SOURCES),
  maxDetections: boxCount,
  confThreshold: share,
  iouThreshold: share,
  maxBoxesPerClass: boxCount,
  inputSize: size,
  cropSize: size,
  normalization: oneOf(...NORMALIZATIONS),
  ...CROP_RULES,
  inputScale: positive,
  samplingRatio: wholeNumber(0, 64),
  applySoftmax: flag,
  detectorLabels: labels,
  classifierLabels: labels,
  validate: flag,
  detector: nested(STAGE_RULES),
  classifier: nested({ ...STAGE_RULES, ...CROP_RULES }),
  ...HOST_RULES,
  ...FETCH_RULES,
};

export function checkFuseOptions(given: FuseOptions | undefined): FuseOptions {
  const options = checkOptions(given, FUSE_RULES);
  return given?.maxDetections === null ? { ...options, maxDetections: null } : options;
}

export function toFuseJob(options: FuseOptions): FuseJob {
  const { maxDetections = 20, normalization = "auto", detector } = options;
  const classifier = { ...options, ...options.classifier, inputSize: options.cropSize };
  if ((classifier.mean || classifier.std) && normalization !== "auto") {
    refuseOption("normalization", normalization, "left out when `mean` or `std` is given");
  }
  return {
    cropsOriginal: options.cropSource === "original",
    maxDetections: maxDetections ?? undefined,
    confThreshold: options.confThreshold ?? 0.25,
    iouThreshold: options.iouThreshold ?? 0.45,
    maxBoxesPerClass: options.maxBoxesPerClass,
    normalization,
    inputScale: options.inputScale ?? 1,
    samplingRatio: options.samplingRatio ?? 0,
    detector: toSpecOptions({ family: detector?.family, inputSize: options.inputSize }, "detect"),
    classifier: toSpecOptions(classifier, "classify"),
  };
}
