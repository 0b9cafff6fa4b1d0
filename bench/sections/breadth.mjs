import { existsSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/toolchain/shell.mjs";
import { photoList } from "../lib/photo-list.mjs";
import { geometricMean, median, speedups, spread, table, verdict } from "../lib/report.mjs";

export const needsData = true;

const SIZES = ["320x320", "384x640", "640x640"];

function exported(name, sizes, options) {
  return sizes.map((size) => ({
    name,
    size,
    model: `/project/.cache/networks/${name}_${size}.onnx`,
    options,
  }));
}

const detectors = (...names) => names.flatMap((name) => exported(name, SIZES));
const classifiers = (...names) =>
  names.flatMap((name) => exported(name, ["224x224"], { family: "imagenet" }));

const NETWORKS = [
  ...detectors(
    "yolov5n",
    "yolo12n",
    "yolo26n",
    "yolo11s",
    "yolo11m",
    "yolo11n-seg",
    "yolo11n-pose",
    "yolo11n-obb",
  ),
  ...exported("yolo11n-cls", ["224x224"]),
  {
    name: "yolox_nano",
    size: "416x416",
    model: "/data/models/yolox_nano.onnx",
    options: { family: "yolox-raw" },
  },
  ...classifiers("mobilenet_v2", "resnet18"),
  // No tuning may look at these two, so that they show what an unseen network gets.
  ...detectors("yolov10n"),
  ...classifiers("efficientnet_b0"),
];

export default async function (bench) {
  if (!existsSync(join(root, ".cache/networks")))
    return console.log("Skipped breadth: run bench/export_networks.py first.\n");
  const photos = photoList(bench).filter((_, index) => index % 2 === 0);
  const rows = [];
  const medians = [];
  const wanted = bench.narrow(NETWORKS.map(({ name }) => name));
  for (const { name, size, model, options } of NETWORKS.filter(({ name }) => wanted.includes(name))) {
    const [height, width] = size.split("x").map(Number);
    const { ours, onnxruntime } = await bench.inPage("lib/race.js", "race", {
      ours: { ours: { model, size: [width, height], options } },
      peers: { onnxruntime: model },
      photos,
      rounds: height === width && width < 640 ? 15 : 5,
    });
    const gains = speedups(ours, onnxruntime);
    medians.push(median(gains));
    rows.push({
      network: name,
      input: size,
      "predict(), ms": spread(ours),
      "onnxruntime-web, ms": spread(onnxruntime),
      "over onnxruntime-web (2x)": `${spread(gains, 2)} ${verdict(median(gains) >= 2)}`,
    });
  }
  table("Other networks, one thread", rows);
  const mean = geometricMean(medians);
  console.log(`Geometric mean (2.5x): ${mean.toFixed(2)} ${verdict(mean >= 2.5)}\n`);
}
