import { classifierFile, exportClassifiers } from "../lib/made-models.mjs";
import { photoList } from "../lib/photo-list.mjs";
import { median, speedups, spread, table, verdict } from "../lib/report.mjs";

export const needsData = true;

const pairOf = (suffix) => ({
  detector: `/data/models/yolo11n${suffix}.onnx`,
  classifier: `/project/${classifierFile(suffix)}`,
});

export default async function (bench) {
  await exportClassifiers();
  const job = { full: pairOf(""), half: pairOf("_fp16"), photos: photoList(bench), rounds: 10 };
  const { photoCount, times } = await bench.inPage("lib/pipelines.js", "racePipelines", job);
  const row = (form, name, target) => {
    const ratios = speedups(times[name], times.fusedOnOnnxruntime);
    return {
      form,
      "predict(), ms": spread(times[name], 0),
      "speed over the first row": spread(ratios, 2),
      target: target ? `${target}x: ${verdict(median(ratios) >= target)}` : "",
    };
  };
  table(
    `Detect, then classify: YOLO11n and MobileNetV2, ${photoCount} photos of three to five objects, one thread`,
    [
      row("fused, FP32, 20 rows, onnxruntime", "fusedOnOnnxruntime"),
      row("two models, onnxruntime", "pairOnOnnxruntime"),
      row("fused, FP32, 20 rows", "fused", 2.5),
      row("fused, FP16, 20 rows", "fusedHalf", 2.5),
      row("fused, FP32, a row per object", "fusedDynamic", 2.5),
      row("two models", "pair", 2),
    ],
  );
}
