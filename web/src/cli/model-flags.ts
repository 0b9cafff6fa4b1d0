// The flags of every command that opens a model.
import { fileURLToPath } from "node:url";
import type { CreateOptions } from "../index.js";
import { type FlagValues, numberFlag, sizeFlag } from "./command.js";

export const DEFAULT_MODEL = fileURLToPath(new URL("../models/codes.onnx", import.meta.url));

export const MODEL_FLAGS = {
  labels: { type: "string" },
  family: { type: "string" },
  task: { type: "string" },
  "input-size": { type: "string" },
  "kpt-shape": { type: "string" },
  sidecar: { type: "string" },
  engine: { type: "string" },
  threads: { type: "string" },
} as const;

export const MODEL_HELP = `  --labels FILE|coco  class names: one on each line, or JSON
  --family NAME       how to read a file without metadata (see \`saccade formats\`)
  --task NAME         likewise: detect, segment, pose, obb, classify, ...
  --input-size WxH    for a model with a dynamic size
  --kpt-shape KxD     keypoints, and values for each, such as 17x3
  --sidecar FILE      a TFLite model's JSON metadata, if it is not beside the model
  --engine NAME       auto, builtin, onnxruntime or litert
  --threads N         at most this many threads`;

/** Always widens: Node 20 has no Float16Array, and on a CPU nothing is gained by half precision. */
export function modelOptions(flags: FlagValues<typeof MODEL_FLAGS>): CreateOptions {
  return {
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
