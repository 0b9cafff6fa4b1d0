// Quantised files end to end: each must find labelled objects as well as the same file does in Python.
import { Detector, Network } from "saccade-vision";
import { expect, inject, test } from "vitest";
import { dataFile, hasData, readJson, referenceFile } from "../support/env.js";
import { meanAveragePrecision } from "./average-precision.js";

const { photos, sizes, labels, found } = await readJson(referenceFile("accuracy/cases.json"));

const PERSON = 0;
// The classes of COCO's paper, counted from 0, that its labels do not have.
const UNLABELLED = [11, 25, 28, 29, 44, 65, 67, 68, 70, 82];
const withoutGaps = (id) => (UNLABELLED.includes(id) ? -1 : id - UNLABELLED.filter((gap) => gap < id).length);

async function detect(file) {
  const detector = await Detector.create(file, { engine: "builtin" });
  const results = await detector
    .predict(photos.map(dataFile), { confThreshold: 0.001 })
    .finally(() => detector.dispose());
  return results.map((result) =>
    Array.from(result, (each) => [...each.bbox.asXyxy(), each.confidence, each.classId]),
  );
}

/** No task reads its head. */
async function runSsd(file) {
  const network = await Network.create(file, { engine: "builtin", pixelRange: [-1, 1] });
  const results = await Promise.all(photos.map((photo) => network.run(dataFile(photo)))).finally(() =>
    network.dispose(),
  );
  return results.map((outputs, photo) => {
    const [boxes, classes, scores, [count]] = network.outputs.map(({ name }) => outputs[name].data);
    const [height, width] = sizes[photo];
    return Array.from({ length: count }, (_, i) => {
      const [top, left, bottom, right] = boxes
        .slice(4 * i, 4 * i + 4)
        .map((edge) => Math.min(1, Math.max(0, edge)));
      return [left * width, top * height, right * width, bottom * height, scores[i], classes[i]];
    });
  });
}

test("mAP is 1 for the labels themselves, and falls with each miss and each false box before them", () => {
  const [a, b] = [
    [0, 0, 10, 10, 0.5, 0],
    [20, 0, 30, 10, 0.4, 0],
  ];
  expect(meanAveragePrecision([[a, b]], [[a, b]])).toBe(1);
  expect(meanAveragePrecision([[a]], [[a, b]])).toBeCloseTo(51 / 101);
  expect(meanAveragePrecision([[a, b]], [[b]])).toBeCloseTo(0.5);
  expect(meanAveragePrecision([[[0, 0, 10, 7.2, 1, 0]]], [[a]])).toBeCloseTo(0.5);
});

test.skipIf(!hasData).each(Object.keys(found))("%s loses at most 0.01 of mAP", async (model) => {
  const isSsd = model.includes("ssd");
  const wanted = labels.map((rows) => rows.filter((row) => !model.includes("pose") || row[5] === PERSON));
  const score = (all) =>
    meanAveragePrecision(
      all.map((rows) => rows.map((row) => (isSsd ? row.with(5, withoutGaps(row[5])) : row))),
      wanted,
    );
  const [ours, theirs] = [score(await (isSsd ? runSsd : detect)(dataFile(model))), score(found[model])];
  if (inject("long")) console.log(`${model}: mAP ${ours.toFixed(4)}, and ${theirs.toFixed(4)} in Python`);
  expect(theirs).toBeGreaterThan(0.15);
  expect(ours).toBeGreaterThan(theirs - 0.01);
});
