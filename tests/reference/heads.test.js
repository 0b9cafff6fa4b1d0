// Every head against Ultralytics, from the same pixels. make_heads.py records the cases.
import { Detector, load } from "saccade-vision";
import { describe, expect, test } from "vitest";
import { deviation, expectWithin } from "../support/deviation.js";
import { dataFile, readBytes, readJson, referenceFile } from "../support/env.js";

const TOLERANCES = {
  float32: { pixels: 0.1, score: 0.001, angle: 0.001, mask: 0.01 },
  // Python rounds values to half where a widened graph does not.
  float16: { pixels: 1, score: 0.01, angle: 0.005, mask: 0.03 },
  // onnxruntime's integer kernels round differently in wasm, and each layer's rounding feeds the next.
  // These pixels are the model input's.
  int8: { pixels: 12, score: 0.2 },
  // builtin rounds some values of every layer the other way, which acts like noise on the input. In Python too, one
  // grey level on a thousandth of the input moves the pose file's boxes by 20 pixels, and its scores by 0.47.
  // layers.test.js and accuracy.node.test.js hold it more tightly.
  int8OnBuiltin: { pixels: 20, score: 0.47 },
};

const cases = await readJson(referenceFile("heads/cases.json"));
const fileOf = ({ seeded, file }) => (seeded ? referenceFile(`heads/${file}`) : dataFile(`models/${file}`));

async function pixelsOf({ picture, width, height }) {
  return { data: await readBytes(referenceFile(`heads/${picture}.rgb`)), width, height };
}

function classDeviation({ probabilities }, expected) {
  const ranked = expected.toSorted((a, b) => b - a);
  const errors = probabilities.flatMap(({ classId, probability }, rank) => [
    Math.abs(probability - expected[classId]),
    Math.abs(probability - ranked[rank]),
  ]);
  expect(probabilities).toHaveLength(Math.min(5, expected.length));
  return { score: Math.max(...errors) };
}

async function compare(task, { runs, options, precision }) {
  const results = await task.predict(await Promise.all(runs.map(pixelsOf)), options);
  runs.forEach((run, index) => {
    const worst = run.probabilities
      ? classDeviation(results[index], run.probabilities)
      : deviation(results[index], run.detections, options?.confThreshold ?? 0.25, {
          boxesAreRounded: precision === "float16",
        });
    if (precision === "int8" && run.detections)
      worst.pixels *= task.inputSize[0] / Math.max(run.width, run.height);
    const { engine } = task.session;
    const isNoisy = precision === "int8" && engine === "builtin" && run.detections;
    expectWithin(worst, TOLERANCES[isNoisy ? "int8OnBuiltin" : precision], `${run.picture} on ${engine}`);
  });
  return results;
}

async function using(creating, use) {
  const task = await creating;
  try {
    return await use(task);
  } finally {
    await task.dispose();
  }
}

describe("load() gives the toolkit's results", () => {
  for (const recorded of cases) {
    test(`${recorded.file} ${recorded.options ? JSON.stringify(recorded.options) : ""}`, async () => {
      expect(recorded.runs.flatMap((run) => run.detections ?? run.probabilities).length).toBeGreaterThan(3);
      await using(load(fileOf(recorded), { widenHalf: true, ...recorded.create }), async (task) => {
        const [result] = await compare(task, recorded);
        expect(result.task).toBe(recorded.task);
        expect.soft(task.session.engine, JSON.stringify(task.session)).toBe("builtin");
      });
      if (recorded.precision !== "float16" && !recorded.options) {
        await using(
          load(fileOf(recorded), { engine: "onnxruntime", worker: false, ...recorded.create }),
          (task) => compare(task, recorded),
        );
      }
    });
  }
});

test.each(["pose.onnx", "pose_nms.onnx", "segment.onnx"])("Detector gives the boxes of %s", async (file) => {
  const recorded = cases.find((candidate) => candidate.file === file);
  const boxesOnly = (run) => ({
    ...run,
    detections: run.detections.map(({ box, score, id }) => ({ box, score, id })),
  });
  await using(Detector.create(fileOf(recorded)), (task) =>
    compare(task, { ...recorded, runs: recorded.runs.map(boxesOnly) }),
  );
});

test("heads with their anchors first are told apart by their objectness", async () => {
  const [yolov6, swapped] = ["yolov6.onnx", "anchors_first.onnx"].map((file) =>
    fileOf({ seeded: true, file }),
  );
  await expect(load(yolov6)).rejects.toThrow('`family` ("yolov5")');
  for (const family of ["ultralytics", "yolo9", "yolox", "yolox-raw"])
    await expect(load(yolov6, { family }), family).rejects.toMatchObject({ code: "head-unsupported" });
  await expect(load(swapped, { family: "yolov5" })).rejects.toMatchObject({ code: "head-unsupported" });
});
