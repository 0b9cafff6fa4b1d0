import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { median, table, verdict } from "../lib/report.mjs";
import { JOBS } from "../lib/scaling-jobs.js";

const TIMES = 10;
// Sorting takes a little more than linear time, and ten times the data leaves the cache.
const ALLOWED = 15;
const MIB = 2 ** 20;

async function measure(name, times) {
  const worker = new Worker(new URL("../lib/scaling-case.js", import.meta.url), {
    workerData: { name, times },
  });
  const [{ milliseconds, bytes }] = await once(worker, "message");
  await worker.terminate();
  return { time: median(milliseconds), memory: bytes / MIB };
}

export default async function (bench) {
  const rows = [];
  for (const name of bench.narrow(Object.keys(JOBS))) {
    const [usual, large] = [await measure(name, 1), await measure(name, TIMES)];
    const growth = large.time / usual.time;
    // Memory grows in steps of 1 MiB.
    const isMet = growth <= ALLOWED && large.memory <= ALLOWED * (usual.memory + 1);
    rows.push({
      "what grows (usual size): job": name,
      ms: usual.time.toFixed(1),
      "at 10x": large.time.toFixed(1),
      MiB: usual.memory.toFixed(0),
      "MiB at 10x": large.memory.toFixed(0),
      [`growth in time (${ALLOWED}x)`]: `${growth.toFixed(1)} ${verdict(isMet)}`,
    });
  }
  table("Ten times the job, without inference", rows);
}
