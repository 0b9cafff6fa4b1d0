import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type FuseOptions, fuseDetectClassify } from "../../index.js";
import { defineCommand, type FlagValues, numberFlag, sizeFlag, UsageError } from "../command.js";
import { ON_THIS_THREAD, PIXEL_FLAGS, pixelOptions } from "../model-flags.js";
import { identity } from "../output-files.js";
import { printLines } from "../terminal.js";

const TEXT = { type: "string" } as const;

const FLAGS = {
  out: { type: "string", short: "o" },
  "crop-source": TEXT,
  "max-detections": TEXT,
  conf: TEXT,
  iou: TEXT,
  "max-boxes-per-class": TEXT,
  "input-size": TEXT,
  "crop-size": TEXT,
  normalization: TEXT,
  ...PIXEL_FLAGS,
  "input-scale": TEXT,
  "sampling-ratio": TEXT,
  "no-softmax": { type: "boolean" },
  "detector-labels": TEXT,
  "classifier-labels": TEXT,
  "detector-family": TEXT,
  "classifier-family": TEXT,
  "no-validate": { type: "boolean" },
} as const;

const HELP = `Usage: saccade fuse DETECTOR CLASSIFIER --out FILE [OPTIONS]

Writes one ONNX file that finds objects and classifies each. Nothing is written if the two cannot be fused.

  -o, --out FILE              the file to write
  --crop-source NAME          detector_input (the default), or original for the full-size picture
  --max-detections N|dynamic  crops classified in every run (20), or one for each object
  --conf X, --iou X           the thresholds written into the file (0.25 and 0.45)
  --max-boxes-per-class N     4 times --max-detections, or 300
  --input-size WxH            for a detector with a dynamic size
  --crop-size WxH             for a classifier with a dynamic size
  --normalization NAME        the classifier's: auto, imagenet, ultralytics or none
  --mean R,G,B, --std R,G,B   or its own numbers
  --pixel-range A,B           what black and white become, before those: 0,1 or -1,1 or 0,255
  --color-order NAME          rgb or bgr
  --input-scale X             multiplies a crop, from 0 to 1, before those (1)
  --sampling-ratio N          samples along each axis of a crop's pixel; 0 adapts to the box
  --no-softmax                the classifier already gives probabilities
  --detector-labels FILE      class names: one on each line, JSON, a data.yaml, or coco
  --classifier-labels FILE    likewise
  --detector-family NAME      how to read a file without metadata (see \`saccade formats\`)
  --classifier-family NAME    likewise
  --no-validate               do not run the fused model once before writing it`;

function fuseOptions(flags: FlagValues<typeof FLAGS>): FuseOptions {
  type TextFlag = Exclude<keyof typeof FLAGS, `no-${string}`>;
  const number = (name: TextFlag) => numberFlag(name, flags[name]);
  return {
    ...ON_THIS_THREAD,
    cropSource: flags["crop-source"] as FuseOptions["cropSource"],
    maxDetections: flags["max-detections"] === "dynamic" ? null : number("max-detections"),
    confThreshold: number("conf"),
    iouThreshold: number("iou"),
    maxBoxesPerClass: number("max-boxes-per-class"),
    inputSize: sizeFlag("input-size", flags["input-size"]),
    cropSize: sizeFlag("crop-size", flags["crop-size"]),
    normalization: flags.normalization as FuseOptions["normalization"],
    ...pixelOptions(flags),
    resize: flags.resize as FuseOptions["resize"],
    inputScale: number("input-scale"),
    samplingRatio: number("sampling-ratio"),
    applySoftmax: flags["no-softmax"] ? false : undefined,
    detectorLabels: flags["detector-labels"],
    classifierLabels: flags["classifier-labels"],
    detector: { family: flags["detector-family"] },
    classifier: { family: flags["classifier-family"] },
    validate: !flags["no-validate"],
  };
}

export const fuse = defineCommand({
  summary: "join a detector and a classifier into one ONNX file",
  help: HELP,
  flags: FLAGS,
  async run([detector, classifier, ...extra], flags) {
    const { out } = flags;
    if (!detector || !classifier || extra.length > 0 || !out) {
      throw new UsageError("Name a detector, a classifier, and with --out the file to write.");
    }
    const inputs = [detector, classifier, flags["detector-labels"] ?? "", flags["classifier-labels"] ?? ""];
    const [target, ...sources] = await Promise.all([out, ...inputs].map(identity));
    if (target && sources.includes(target)) throw new UsageError("--out would overwrite one of the inputs.");

    const bytes = await fuseDetectClassify(detector, classifier, fuseOptions(flags));
    await mkdir(dirname(out), { recursive: true });
    await writeFile(out, bytes);
    printLines(`Wrote ${out} (${(bytes.length / 1e6).toFixed(1)} MB).`);
    return 0;
  },
});
