// Memory and workers level off. SACCADE_LONG=1 runs the full length, and prints the figures.
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { inBrowser } from "../support/env.js";
import { measureWasm, nodeWorkers } from "../support/instruments.js";
import { TINY_SIZE } from "../support/tiny-models.js";
import { createTiny, ENGINES, expectTinyBox, PLACES, WHITE } from "./engines.js";

const LONG = inject("long");
const [ROUNDS, FRAMES] = LONG ? [100, 2000] : [8, 100];
const THREADS = LONG ? [1, 2] : [2];
// From the middle of a run to its end. The heap also holds what the JIT compiler and vitest gather.
const SLACK = { wasmBytes: 32 * 1024, heapBytes: 1024 * 1024 };

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function measureHeap() {
  if (!inBrowser) {
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return { heapBytes: heapUsed + arrayBuffers, workers: nodeWorkers.size };
  }
  const { breakdown } = await performance.measureUserAgentSpecificMemory();
  const scripts = breakdown.filter(({ types }) => types.includes("JavaScript"));
  return {
    heapBytes: scripts.reduce((total, { bytes }) => total + bytes, 0),
    workers: scripts.filter(({ attribution }) => attribution[0]?.scope === "DedicatedWorkerGlobalScope")
      .length,
  };
}

async function measure() {
  await sleep(50);
  gc();
  await sleep(50);
  return { ...(await measureHeap()), ...(await measureWasm()) };
}

/** Workers end a moment after they are told to, so a measure is the lowest of some. */
async function measureAtRest() {
  const samples = [await measure(), await measure(), await measure()];
  const lowest = (key) => [key, Math.min(...samples.map((sample) => sample[key]))];
  return Object.fromEntries(Object.keys(samples[0]).map(lowest));
}

async function expectLevel(name, middle) {
  let end;
  const growth = async () => {
    end = await measureAtRest();
    return Object.keys(end).filter((key) => end[key] - middle[key] > (SLACK[key] ?? 0));
  };
  try {
    await expect.poll(growth, { timeout: 20_000 }).toEqual([]);
  } finally {
    if (LONG)
      console.log(
        `${name}: ${Object.keys(end)
          .map((key) => `${key} ${middle[key]} -> ${end[key]}`)
          .join(", ")}`,
      );
  }
}

/** A white wall that goes dark now and then, so that tracks end and new ones start. */
function openCamera() {
  if (!inBrowser) {
    const black = { ...WHITE, data: new Uint8Array(WHITE.data.length) };
    return (async function* () {
      for (let frame = 0; ; frame++) yield { ...(frame % 50 < 40 ? WHITE : black), timestamp: frame * 40 };
    })();
  }
  const canvas = Object.assign(document.createElement("canvas"), {
    width: 10 * TINY_SIZE,
    height: 10 * TINY_SIZE,
  });
  const context = canvas.getContext("2d");
  const stream = canvas.captureStream();
  let frame = 0;
  const timer = setInterval(() => {
    context.fillStyle = frame++ % 50 < 40 ? "white" : "black";
    context.fillRect(0, 0, canvas.width, canvas.height);
  }, 10);
  onTestFinished(() => {
    clearInterval(timer);
    for (const track of stream.getTracks()) track.stop();
  });
  return stream;
}

const cases = PLACES.flatMap(([where, place]) =>
  ENGINES.flatMap((engine) =>
    THREADS.map((threads) => [`${engine} ${where} with ${threads} thread(s)`, engine, { ...place, threads }]),
  ),
);

// Firefox lets no page collect garbage.
describe.runIf(globalThis.gc).for(cases)("%s", { timeout: 1_800_000 }, ([name, engine, options]) => {
  test(`${ROUNDS} rounds of create, predict and dispose`, async () => {
    const disposed = [];
    let middle;
    for (let round = 1; round <= ROUNDS; round++) {
      const task = await createTiny(engine, options);
      expectTinyBox(await task.predict(WHITE));
      const inFlight = Promise.allSettled([task.predict(WHITE), task.predict(WHITE)]);
      // Every other round is disposed while a call runs.
      if (round % 2) await sleep(0);
      await task.dispose();
      await inFlight;
      // An app may keep its tasks, which must not keep their memory.
      disposed.push(task);
      if (round === ROUNDS / 2) middle = await measureAtRest();
    }
    await expectLevel(`${name}, rounds`, middle);
    expect(disposed).toHaveLength(ROUNDS);
  });

  test(`${FRAMES} video frames with tracking`, async () => {
    const task = await createTiny(engine, options);
    onTestFinished(() => task.dispose());
    let [frames, tracked, middle] = [0, 0];
    for await (const result of task.stream(openCamera(), { track: true, workers: 1 })) {
      if (result.detections[0]?.trackId) tracked++;
      if (++frames === FRAMES / 2) middle = await measureAtRest();
      if (frames < FRAMES) continue;
      await expectLevel(`${name}, frames`, middle);
      break;
    }
    expect(frames).toBe(FRAMES);
    expect(tracked).toBeGreaterThan(FRAMES / 2);
  });
});
