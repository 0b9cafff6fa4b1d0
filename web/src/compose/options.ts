import { count, oneOf, refuseOption, share, toSpecOptions } from "../tasks/options.js";
import type { FetchOptions, HostOptions, Labels, ModelOptions } from "../types.js";

const CROP_SOURCES = ["detector_input", "original"] as const;
const NORMALIZATIONS = ["auto", "imagenet", "ultralytics", "none"] as const;
const MOST_BOXES = 100_000;
const MOST_SAMPLES = 64;

/** What a file does not say of itself. */
type StageOptions = Pick<ModelOptions, "family" | "externalData">;

export interface FuseOptions extends HostOptions, FetchOptions {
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
  mean?: ModelOptions["mean"];
  std?: ModelOptions["std"];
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
  classifier?: StageOptions;
}

/** Checks the options, and copies them to plain values. */
export function toFuseJob(options: FuseOptions) {
  const {
    maxDetections = 20,
    maxBoxesPerClass,
    normalization = "auto",
    inputScale = 1,
    samplingRatio = 0,
  } = options;
  const { inputSize, cropSize, mean, std, applySoftmax, detector, classifier } = options;
  if ((mean || std) && normalization !== "auto") {
    refuseOption("normalization", normalization, "left out when `mean` or `std` is given");
  }
  if (!(Number.isFinite(inputScale) && inputScale > 0)) refuseOption("inputScale", inputScale, "above 0");
  for (const side of [cropSize ?? []].flat()) count("cropSize", side);
  return {
    cropsOriginal: oneOf("cropSource", options.cropSource ?? "detector_input", CROP_SOURCES) === "original",
    maxDetections: maxDetections === null ? undefined : count("maxDetections", maxDetections, MOST_BOXES),
    confThreshold: share("confThreshold", options.confThreshold ?? 0.25),
    iouThreshold: share("iouThreshold", options.iouThreshold ?? 0.45),
    maxBoxesPerClass:
      maxBoxesPerClass === undefined ? undefined : count("maxBoxesPerClass", maxBoxesPerClass, MOST_BOXES),
    normalization: oneOf("normalization", normalization, NORMALIZATIONS),
    inputScale,
    samplingRatio: samplingRatio === 0 ? 0 : count("samplingRatio", samplingRatio, MOST_SAMPLES),
    detector: toSpecOptions({ family: detector?.family, inputSize }, "detect"),
    classifier: toSpecOptions(
      { family: classifier?.family, inputSize: cropSize, mean, std, applySoftmax },
      "classify",
    ),
  };
}

export type FuseJob = ReturnType<typeof toFuseJob>;
