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
  const row = (form, name, target, isMet) => {
    const ratios = speedups(times[name], times.fused);
    return {
      form,
      "predict(), ms": spread(times[name], 0),
      "speed over the first row": spread(ratios, 2),
      target: target ? `${target}: ${verdict(isMet(median(ratios)))}` : "",
    };
  };
  table(
    `Detect, then classify: YOLO11n and MobileNetV2, ${photoCount} photos of three to five objects, one thread`,
    [
      row("fused, FP32, 20 rows", "fused"),
      row("fused, FP16, 20 rows", "fusedHalf", "within 5%", (ratio) => ratio >= 1 / 1.05),
      row("fused, FP32, a row per object", "fusedDynamic"),
      row("two models, onnxruntime", "pairOnOnnxruntime"),
      row("two models, default engine", "pair", "2x", (ratio) => ratio >= 2),
    ],
  );
}
