// Memory and workers level off. SACCADE_LONG=1 runs the full length, and prints the figures.
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { inBrowser } from "../support/env.js";
import { measureWasm, nodeWorkers } from "../support/instruments.js";
import { TINY_SIZE } from "../support/tiny-models.js";
import { createTiny, ENGINES, expectTinyBox, PLACES, WHITE } from "./engines.js";

const LONG = inject("long");
const [ROUNDS, FRAMES] = LONG ? [100, 2000] : [8, 100];
const THREADS = LONG ? [2, 1] : [2];
// From the middle of a run to its end. The heap also holds what the JIT compiler and vitest gather.
const SLACK = { wasmBytes: 32 * 1024, heapBytes: 1024 * 1024 };

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const { commands, server } = inBrowser ? await import("vitest/browser") : {};

function measureNode() {
  gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return { heapBytes: heapUsed + arrayBuffers, workers: nodeWorkers.size };
}

/** `inWorker` says that a task is alive in a worker. */
async function measure(inWorker) {
  await sleep(100);
  return {
    ...(await (inBrowser ? commands.measureHeap(inWorker) : measureNode())),
    ...(await measureWasm()),
  };
}

/** Workers end a while after they are told to. Until then they are only counted: one that is ending never answers. */
async function measureWith(workers, inWorker) {
  const counts = async () => (await measure(false)).workers;
  await expect.poll(counts, { timeout: 30_000 }).toBeLessThanOrEqual(workers);
  return measure(inWorker);
}

function expectLevel(name, middle, end) {
  const keys = Object.keys(end);
  const figures = `${name}: ${keys.map((key) => `${key} ${middle[key]} -> ${end[key]}`).join(", ")}`;
  if (LONG) console.log(figures);
  expect(
    keys.filter((key) => end[key] - middle[key] > (SLACK[key] ?? 0)),
    figures,
  ).toEqual([]);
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

// Firefox has no way to measure.
describe.skipIf(server?.browser === "firefox").for(cases)(
  "%s",
  { timeout: LONG ? 1_800_000 : 180_000 },
  ([name, engine, options]) => {
    // An onnxruntime on this thread keeps its second thread for later tasks, also of the tests that follow.
    const lasting = options.worker || engine === "builtin" ? 0 : 1;
    const helpers = options.threads - 1;
    const running = lasting + helpers + (options.worker ? 1 + (engine === "onnxruntime" ? helpers : 0) : 0);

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
        if (round <= 4) disposed.push(task);
        if (round === ROUNDS / 2) middle = await measureWith(lasting);
      }
      expectLevel(`${name}, rounds`, middle, await measureWith(lasting));
      // Tasks that an app keeps hold no memory. On this thread, LiteRT stays, and an onnxruntime for each `threads`.
      expect((await measureWasm()).memories).toBeLessThanOrEqual(THREADS.length + 1);
      for (const task of disposed)
        await expect(task.predict(WHITE)).rejects.toMatchObject({ code: "disposed" });
    });

    test(`${FRAMES} video frames with tracking`, async () => {
      const task = await createTiny(engine, options);
      onTestFinished(() => task.dispose());
      let [frames, tracked, middle] = [0, 0];
      for await (const result of task.stream(openCamera(), { track: true, workers: 1 })) {
        if (result.detections[0]?.trackId) tracked++;
        if (++frames === FRAMES / 2) middle = await measureWith(running, options.worker);
        if (frames < FRAMES) continue;
        expectLevel(`${name}, frames`, middle, await measureWith(running, options.worker));
        break;
      }
      expect(frames).toBe(FRAMES);
      expect(tracked).toBeGreaterThan(FRAMES / 2);
    });
  },
);
