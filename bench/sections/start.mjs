import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "../../scripts/toolchain/shell.mjs";
import { median, speedups, spread, table, verdict } from "../lib/report.mjs";

export const needsData = true;

const ROUNDS = 9;

function gzippedKilobytes(requests) {
  const files = new Set(requests.filter((path) => /^\/project\/(dist|node_modules)\//.test(path)));
  const sizes = [...files].map(
    (path) => gzipSync(readFileSync(join(root, path.slice("/project/".length)))).length,
  );
  return Math.round(sizes.reduce((a, b) => a + b) / 1000);
}

async function compare(bench, peer, peerName, model) {
  const job = { model, photo: "/data/images/bus.jpg" };
  const times = { ours: [], [peer]: [] };
  const kilobytes = {};
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, samples] of Object.entries(times)) {
      samples.push(await bench.inPage("lib/first-result.js", name, job, { isolated: false }));
      kilobytes[name] ??= gzippedKilobytes(bench.requests);
    }
  }
  const gains = speedups(times.ours, times[peer]);
  table(`An empty page to the first result of ${basename(model)}`, [
    {
      figure: "milliseconds",
      ours: spread(times.ours, 0),
      [peerName]: spread(times[peer], 0),
      target: peer === "onnxruntime" ? `3x: ${spread(gains, 2)} ${verdict(median(gains) >= 3)}` : "",
    },
    {
      figure: "download besides the model, kB gzipped",
      ours: kilobytes.ours,
      [peerName]: kilobytes[peer],
      target: `450: ${verdict(kilobytes.ours <= 450)}`,
    },
  ]);
}

export default async function (bench) {
  await compare(bench, "onnxruntime", "onnxruntime-web", "/data/models/yolo11n.onnx");
  await compare(bench, "litert", "LiteRT.js", "/data/models/yolo11n_int8_nchw.tflite");
}
