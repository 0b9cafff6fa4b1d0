import { existsSync } from "node:fs";
import { root } from "../../scripts/toolchain/shell.mjs";
import { FUSED, GROUPS } from "../lib/file-list.mjs";
import { floatTwin, fuseWithClassifier } from "../lib/made-models.mjs";
import { photoList } from "../lib/photo-list.mjs";
import { geometricMean, median, speedups, spread, table, verdict } from "../lib/report.mjs";

export const needsData = true;

const BUDGET_MS = 3000;

async function measure(bench, file) {
  const path = file.model.replace(/^\/(data|project)/, (_, top) => (top === "data" ? bench.data : root));
  if (file.name === FUSED) await fuseWithClassifier(`${bench.data}/models/yolo11n.onnx`, path);
  if (!existsSync(path))
    return { times: {}, failures: { ours: "run scripts/transformers/check-exports.mjs first" } };
  const twin = file.isQuantised && `/project/${await floatTwin(path)}`;
  const photos = photoList(bench).filter((_, index) => index % 4 === 1);
  return bench.inPage("lib/files.js", "raceFile", { file, twin, photos, budget: BUDGET_MS });
}

async function report(bench, { title, goal, meanGoal }, files) {
  const rows = [];
  const gains = [];
  const notes = [];
  for (const file of files) {
    const { engine, times, failures } = await measure(bench, file);
    const cell = (name) => (times[name] ? spread(times[name]) : failures[name] ? "cannot run" : "");
    const over = (name, least) => {
      if (!times.ours || !times[name]) return "";
      const ratios = speedups(times.ours, times[name]);
      if (name === "peer") gains.push(median(ratios));
      return `${spread(ratios, 2)} ${verdict(median(ratios) >= least)}`;
    };
    rows.push({
      file: file.name,
      engine: engine ?? "",
      rounds: Object.values(times)[0]?.length ?? "",
      "whole call, ms": cell("ours"),
      [`${file.name.endsWith(".tflite") ? "LiteRT.js" : "onnxruntime-web"}, ms`]: cell("peer"),
      [`over it (${goal}x)`]: over("peer", goal),
      "float twin, ms": cell("twin"),
      "over the twin (1x)": over("twin", 1),
    });
    for (const [name, reason] of Object.entries(failures))
      notes.push(`- ${file.name}, ${name}: ${reason.split("\n")[0]}`);
  }
  table(`${title}, one thread`, rows);
  if (notes.length > 0) console.log(`${notes.join("\n")}\n`);
  if (meanGoal && gains.length > 0) {
    const mean = geometricMean(gains);
    console.log(
      `Geometric mean of ${gains.length} (${meanGoal}x): ${mean.toFixed(2)} ${verdict(mean >= meanGoal)}\n`,
    );
  }
}

export default async function (bench) {
  const names = bench.narrow(Object.values(GROUPS).flatMap(({ files }) => files.map(({ name }) => name)));
  for (const key of bench.narrow(Object.keys(GROUPS))) {
    const files = GROUPS[key].files.filter(({ name }) => names.includes(name));
    if (files.length > 0) await report(bench, GROUPS[key], files);
  }
}
