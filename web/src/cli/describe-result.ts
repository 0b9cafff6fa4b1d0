import type { Detection, Result } from "../index.js";
import { table } from "./terminal.js";

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function detectionRow({
  className,
  confidence,
  bbox,
  mask,
  keypoints,
  obb,
  classification,
}: Detection): string[] {
  return [
    className,
    confidence.toFixed(2),
    `[${bbox.asXyxy().map(Math.round).join(", ")}]`,
    mask && `mask of ${counted(mask.pixelCount, "pixel")}`,
    keypoints && counted(keypoints.length, "keypoint"),
    obb &&
      `${Math.round(obb.width)}x${Math.round(obb.height)} at ${((obb.angle * 180) / Math.PI).toFixed(1)}°`,
    classification && `${classification.className} ${classification.confidence.toFixed(2)}`,
  ].filter((cell) => cell !== undefined);
}

function summarize(result: Result): [summary: string, rows: string[][]] {
  const [height, width] = result.origShape;
  switch (result.task) {
    case "classify":
      return [
        result.className,
        result.probabilities.map(({ className, probability }) => [className, probability.toFixed(3)]),
      ];
    case "semantic":
      return [
        "class map",
        result
          .areas()
          .map(({ className, pixels }) => [className, `${((100 * pixels) / (width * height)).toFixed(1)}%`]),
      ];
    case "embed":
      return [`embedding of ${counted(result.embedding.length, "value")} (--json prints them)`, []];
    case "edge":
      return ["edge map (--out writes it)", []];
    case "restore":
      return [`restored to ${result.image.width}x${result.image.height} (--out writes it)`, []];
    default:
      return [counted(result.length, "object"), result.detections.map(detectionRow)];
  }
}

export function describeResult(file: string, result: Result): string[] {
  const [summary, rows] = summarize(result);
  const [height, width] = result.origShape;
  const milliseconds = Object.values(result.speed).reduce((sum, stage) => sum + stage);
  return [`${file} (${width}x${height}, ${Math.round(milliseconds)} ms): ${summary}`, ...table(rows, "  ")];
}
