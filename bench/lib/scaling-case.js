// Measures one job of the scaling section, in a worker of its own, so that its memory is its alone.
import { parentPort, workerData } from "node:worker_threads";
import { JOBS } from "./scaling-jobs.js";
import { watchMemories } from "./wasm-memory.js";

const ROUNDS = 5;

const memoryBytes = watchMemories();
const call = await JOBS[workerData.name](workerData.times);
const before = memoryBytes();
const milliseconds = [];
for (let round = 0; round <= ROUNDS; round++) {
  const start = performance.now();
  const result = await call();
  milliseconds.push(performance.now() - start - (result?.speed?.inference ?? 0));
}
parentPort.postMessage({ milliseconds: milliseconds.slice(1), bytes: memoryBytes() - before });
