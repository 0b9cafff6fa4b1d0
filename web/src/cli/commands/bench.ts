import { fileURLToPath } from "node:url";
import { type CreateOptions, inspectModel, load, loadImage, type Profile, VisionError } from "../../index.js";
import { defineCommand, numberFlag, UsageError } from "../command.js";
import { MODEL_FLAGS, MODEL_HELP, modelOptions, ON_THIS_THREAD } from "../model-flags.js";
import { printError, printJson, printLines, table } from "../terminal.js";

const SAMPLE = fileURLToPath(new URL("../models/sample.jpg", import.meta.url));
const WARMUPS = 2;
const PROFILES = 3;
const LISTED_LAYERS = 15;

type Pixels = Awaited<ReturnType<typeof loadImage>>;
type Timing = Awaited<ReturnType<typeof timeEngine>>;

function quartile(samples: number[], which: 1 | 2 | 3): number {
  return [...samples].sort((a, b) => a - b)[Math.round(((samples.length - 1) * which) / 4)] ?? 0;
}

/** Each layer's best time, which is the one least disturbed. */
function fastestOf([first, ...others]: [Profile, ...Profile[]]): Profile {
  const layers = first.layers.map((layer, index) => ({
    ...layer,
    milliseconds: Math.min(
      layer.milliseconds,
      ...others.map((other) => other.layers[index]?.milliseconds ?? Infinity),
    ),
  }));
  return { ...first, layers };
}

async function timeEngine(model: string, options: CreateOptions, image: Pixels, runs: number) {
  const start = performance.now();
  const task = await load(model, options);
  try {
    const createMs = performance.now() - start;
    const calls: number[] = [];
    const inferences: number[] = [];
    for (let run = -WARMUPS; run < runs; run++) {
      const before = performance.now();
      const [{ speed }] = await task.predict(image);
      if (run < 0) continue;
      calls.push(performance.now() - before);
      inferences.push(speed.inference);
    }
    const { engine, threads } = task.session;
    const profiles = Array.from({ length: engine === "builtin" ? PROFILES : 0 }, () => task.profile(image));
    const [first, ...others] = await Promise.all(profiles);
    return {
      engine,
      threads,
      createMs,
      predictMs: quartile(calls, 2),
      spreadMs: (quartile(calls, 3) - quartile(calls, 1)) / 2,
      inferenceMs: quartile(inferences, 2),
      profile: first && fastestOf([first, ...others]),
    };
  } finally {
    await task.dispose();
  }
}

function describeEngines(timings: Timing[]): string[] {
  return table([
    ["engine", "threads", "create, ms", "predict, ms", "inference, ms"],
    ...timings.map(({ engine, threads, createMs, predictMs, spreadMs, inferenceMs }) => [
      engine,
      String(threads),
      createMs.toFixed(0),
      `${predictMs.toFixed(1)} ±${spreadMs.toFixed(1)}`,
      inferenceMs.toFixed(1),
    ]),
  ]);
}

function describeLayers({ layers, peakGflops }: Profile): string[] {
  const slowest = [...layers].sort((a, b) => b.milliseconds - a.milliseconds).slice(0, LISTED_LAYERS);
  return [
    "",
    `The slowest ${slowest.length} of builtin's ${layers.length} steps. One core peaks at ${peakGflops.toFixed(0)} GFLOP/s.`,
    "GFLOP/s counts the plain algorithm, so Winograd and gated layers can pass the peak.",
    ...table([
      ["ms", "GFLOP/s", "kernel", "output"],
      ...slowest.map(({ name, kernel, flops, milliseconds }) => [
        milliseconds.toFixed(2),
        flops > 0 && milliseconds > 0 ? (flops / milliseconds / 1e6).toFixed(0) : "",
        kernel,
        name,
      ]),
    ]),
  ];
}

export const bench = defineCommand({
  summary: "time a model on each engine that can run it",
  help: `Usage: saccade bench MODEL [options]

Times whole predict() calls from decoded pixels, engine by engine, and the builtin engine layer by layer.
A time is the median, with half the distance between the quartiles.

  --image FILE        the picture to use; one of your own shows what skipping empty anchors really saves
  --runs N            timed calls on each engine (default 10)
  --json              print it as JSON, with every layer
${MODEL_HELP}`,
  flags: { ...MODEL_FLAGS, image: { type: "string" }, runs: { type: "string" }, json: { type: "boolean" } },
  async run([model, ...extra], flags) {
    if (!model || extra.length > 0) throw new UsageError("Name one model.");
    const runs = numberFlag("runs", flags.runs) ?? 10;
    if (!Number.isInteger(runs) || runs < 1)
      throw new UsageError("--runs must be a whole number, at least 1.");
    const options = modelOptions(flags);
    const image = await loadImage(flags.image ?? SAMPLE, ON_THIS_THREAD);
    const { format } = await inspectModel(model, { ...ON_THIS_THREAD, sidecar: flags.sidecar });
    const candidates = format === "onnx" ? (["builtin", "onnxruntime"] as const) : (["litert"] as const);

    const timings: Timing[] = [];
    for (const engine of options.engine ? [options.engine] : candidates) {
      try {
        timings.push(await timeEngine(model, { ...options, engine }, image, runs));
      } catch (error) {
        if (!(error instanceof VisionError)) throw error;
        printError(`${engine}: ${error.message}`);
      }
    }
    if (timings.length === 0) return 1;
    if (flags.json) printJson(timings);
    else
      printLines([
        ...describeEngines(timings),
        ...timings.flatMap(({ profile }) => (profile ? describeLayers(profile) : [])),
      ]);
    return 0;
  },
});
