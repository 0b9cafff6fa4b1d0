// Runs each export on the builtin engine, and compares it with what record.py wrote.
// Usage: compare.mjs FOLDER [NAME...]
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Network } from "saccade-vision";
import { table, verdict } from "../../bench/lib/report.mjs";
import { watchMemories } from "../../bench/lib/wasm-memory.js";

// What the reference tests allow a real model's scores. For a value above 1, it is a share of that value.
const TOLERANCE = 2e-4;
const MIB = 2 ** 20;
const ARRAYS = { float32: Float32Array, int64: BigInt64Array };

const rowsOf = ({ data, dims }) =>
  Array.from({ length: data.length / dims.at(-1) }, (_, row) =>
    data.subarray(row * dims.at(-1), (row + 1) * dims.at(-1)),
  );
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const distance = (actual, expected) =>
  largest(expected.map((value, index) => Math.abs(actual[index] - value) / Math.max(1, Math.abs(value))));

/** A detector ranks its queries, and rounding may swap two whose scores all but tie. So rows may move. */
function gapOf(actual, expected, isRanked) {
  if (String(actual.dims) !== String(expected.dims)) return Number.POSITIVE_INFINITY;
  if (!isRanked) return distance(actual.data, expected.data);
  const free = rowsOf(actual);
  const gaps = rowsOf(expected).map((row) => {
    const distances = free.map((other) => distance(other, row));
    const least = Math.min(...distances);
    free.splice(distances.indexOf(least), 1);
    return least;
  });
  return largest(gaps);
}

async function check(model) {
  const read = (file) => readFileSync(join(model.replace(/onnx$/, "expected"), file));
  const tensor = ({ file, type, dims }) => ({
    data: new ARRAYS[type](new Uint8Array(read(file)).buffer),
    dims,
  });
  const { inputs, outputs, weightBytes, activationBytes } = JSON.parse(read("record.json"));
  const memoryBytes = watchMemories();
  const network = await Network.create(model, { engine: "builtin", threads: 1, worker: false });
  const results = await network.run(Object.fromEntries(inputs.map((input) => [input.name, tensor(input)])));
  const peak = memoryBytes();
  await network.dispose();
  const isRanked = /dfine|rtdetr|rfdetr/.test(model);
  const gap = largest(outputs.map((output) => gapOf(results[output.name], tensor(output), isRanked)));
  return { gap, peak, allowed: 1.5 * weightBytes + activationBytes };
}

const [folder, ...names] = process.argv.slice(2);
const rows = [];
for (const file of readdirSync(folder, { recursive: true }).sort()) {
  if (!file.endsWith(".onnx") || (names.length > 0 && !names.some((name) => file.includes(name)))) continue;
  try {
    const { gap, peak, allowed } = await check(join(folder, file));
    if (!(gap <= TOLERANCE && peak <= allowed)) process.exitCode = 1;
    rows.push({
      file,
      [`largest difference (${TOLERANCE})`]: `${gap.toExponential(1)} ${verdict(gap <= TOLERANCE)}`,
      "peak, MiB": `${(peak / MIB).toFixed(0)} ${verdict(peak <= allowed)}`,
      "1.5x weights + activations, MiB": (allowed / MIB).toFixed(0),
    });
  } catch (error) {
    process.exitCode = 1;
    console.log(`${file} does not run: ${error.message}`);
  }
}
if (rows.length > 0) table("Transformers on builtin, against onnxruntime", rows);
