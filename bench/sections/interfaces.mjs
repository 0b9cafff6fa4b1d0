import { join } from "node:path";
import { root } from "../../scripts/toolchain/shell.mjs";
import { pictureModel } from "../../tests/support/seeded-models.js";
import { timeCalls } from "../lib/calls.js";
import { timeCommand } from "../lib/command-line.mjs";
import { table } from "../lib/report.mjs";
import { cached, PICTURES, sceneFile } from "../lib/scenes.mjs";

export const needsData = true;

// A task has a real `model`, or is `seeded` as that kind of task.
const TASKS = {
  Detector: { model: "yolo11n.onnx" },
  Segmenter: { model: "yolov8n-seg_fp16.onnx" },
  PoseEstimator: { model: "yolo26n-pose_256_qdq.onnx", mosaic: "teams" },
  OrientedDetector: { model: "yolo26n-obb_int8.tflite", mosaic: "harbour" },
  Classifier: { model: "mobilenet_v2_qdq.onnx", options: { family: "imagenet" } },
  DetectClassify: {
    model: "yolo11n.onnx",
    classifier: "mobilenet_v1_0.25_128_quant.tflite",
    options: { classifier: { family: "imagenet" } },
  },
  SemanticSegmenter: { seeded: "semantic" },
  Embedder: { seeded: "embed" },
  EdgeDetector: { seeded: "edge" },
  Restorer: { seeded: "restore" },
  sliced: { model: "yolo11n.onnx", options: { tiles: { size: 1280 } }, mosaic: "swarm" },
  Lfm2VlProcessor: {},
};
const SCENES = ["empty", "crowded"];

const inPage = (worker) => (bench, job) =>
  bench.inPage("lib/calls.js", "timeCalls", { ...job, options: { ...job.options, worker } });
const INTERFACES = {
  worker: inPage(true),
  "main-thread": inPage(false),
  Node: (_, job) => timeCalls(job),
  "command-line": (_, job) => job.pictures.map(({ file }) => timeCommand(job, file)),
};

async function jobFor(
  bench,
  { model, seeded, classifier, options, mosaic = "crowd" },
  scene,
  pictures,
  isPage,
) {
  const own = async (path) => join(isPage ? "/project" : root, await path);
  const real = (name) => name && join(isPage ? "/data" : bench.data, "models", name);
  const fileOf = (picture) => own(sceneFile(bench.data, scene === "empty" ? scene : mosaic, picture));
  const makeSeeded = () => pictureModel(seeded, scene === "empty" ? { waves: 0 } : {});
  return {
    model: seeded ? await own(cached(`${seeded}-${scene}.onnx`, makeSeeded)) : real(model),
    classifier: real(classifier),
    options: model || seeded ? { widenHalf: true, ...options } : {},
    warmup: await fileOf("thumbnail"),
    pictures: await Promise.all(
      pictures.map(async (picture) => ({ file: await fileOf(picture), isFrame: picture === "1080p" })),
    ),
  };
}

function describe({ whole, inference, isRefused }) {
  return inference === undefined
    ? `${whole.toFixed(0)}${isRefused ? " refused" : ""}`
    : `${whole.toFixed(0)} (${(whole - inference).toFixed(0)})`;
}

export default async function (bench) {
  const [tasks, faces, pictures, scenes] = [TASKS, INTERFACES, PICTURES]
    .map(Object.keys)
    .concat([SCENES])
    .map((names) => bench.narrow(names));
  const rows = [];
  for (const task of tasks) {
    const cells = pictures.map((picture) => ({ task, picture, found: "" }));
    for (const face of faces) {
      const byScene = [];
      for (const scene of scenes) {
        const job = await jobFor(
          bench,
          TASKS[task],
          scene,
          pictures,
          face === "worker" || face === "main-thread",
        );
        byScene.push(await INTERFACES[face](bench, job));
      }
      for (const [index, row] of cells.entries()) {
        const calls = byScene.map((medians) => medians[index]);
        row.found = calls.at(-1).found ?? "";
        row[face] = calls.map(describe).join(" / ");
        if (calls[0].peakMib)
          row["its peak, MiB"] = Math.max(...calls.map((call) => call.peakMib)).toFixed(0);
      }
    }
    rows.push(...cells);
  }
  table(`Milliseconds of a whole call (and of all but inference): ${scenes.join(" / ")}`, rows);
}
