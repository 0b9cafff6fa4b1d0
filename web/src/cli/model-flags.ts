// The flags of every command that opens a model.
import { fileURLToPath } from "node:url";
import type { CreateOptions, PixelOptions } from "../index.js";
import { type FlagValues, numberFlag, numbersFlag, sizeFlag } from "./command.js";

export const DEFAULT_MODEL = fileURLToPath(new URL("../models/codes.onnx", import.meta.url));

export const PIXEL_FLAGS = {
  resize: { type: "string" },
  "color-order": { type: "string" },
  "pixel-range": { type: "string" },
  mean: { type: "string" },
  std: { type: "string" },
} as const;

export function pixelOptions(flags: FlagValues<typeof PIXEL_FLAGS>): PixelOptions {
  return {
    resize: flags.resize as PixelOptions["resize"],
    colorOrder: flags["color-order"] as PixelOptions["colorOrder"],
    pixelRange: numbersFlag("pixel-range", flags["pixel-range"]),
    mean: numbersFlag("mean", flags.mean),
    std: numbersFlag("std", flags.std),
  };
}

export const MODEL_FLAGS = {
  ...PIXEL_FLAGS,
  labels: { type: "string" },
  family: { type: "string" },
  task: { type: "string" },
  "input-size": { type: "string" },
  "kpt-shape": { type: "string" },
  sidecar: { type: "string" },
  engine: { type: "string" },
  threads: { type: "string" },
} as const;

export const MODEL_HELP = `  --labels FILE|coco  class names: one on each line, JSON, or a data.yaml
  --family NAME       how to read a file without metadata (see \`saccade formats\`)
  --task NAME         likewise: detect, segment, pose, obb, classify, ...
  --input-size WxH    for a model with a dynamic size
  --kpt-shape KxD     keypoints, and values for each, such as 17x3
  --resize NAME       stretch, letterbox, letterbox-top-left or center-crop
  --color-order NAME  rgb or bgr
  --pixel-range A,B   what black and white become: 0,1 or -1,1 or 0,255
  --mean R,G,B, --std R,G,B
  --sidecar FILE      a TFLite model's JSON metadata, if it is not beside the model
  --engine NAME       auto, builtin, onnxruntime or litert
  --threads N         at most this many threads`;

/** The command line has nothing else to do meanwhile, so a worker would only cost its start. */
export const ON_THIS_THREAD = { worker: false } as const;

/** Always widens: Node 20 has no Float16Array, and on a CPU nothing is gained by half precision. */
export function modelOptions(flags: FlagValues<typeof MODEL_FLAGS>): CreateOptions {
  return {
    ...ON_THIS_THREAD,
    ...pixelOptions(flags),
    widenHalf: true,
    labels: flags.labels,
    family: flags.family,
    task: flags.task as CreateOptions["task"],
    inputSize: sizeFlag("input-size", flags["input-size"]),
    kptShape: sizeFlag("kpt-shape", flags["kpt-shape"]),
    sidecar: flags.sidecar,
    engine: flags.engine as CreateOptions["engine"],
    threads: numberFlag("threads", flags.threads),
  };
}
