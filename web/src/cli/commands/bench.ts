import { fileURLToPath } from "node:url";
import {
  type CreateOptions,
  type EngineName,
  type InputTensor,
  inspectModel,
  load,
  loadImage,
  Network,
  type Profile,
  type Session,
  VisionError,
} from "../../index.js";
import { defineCommand, numberFlag, sizeFlag, UsageError } from "../command.js";
import { madeUpInputs } from "../made-up-inputs.js";
import { MODEL_FLAGS, MODEL_HELP, modelOptions, ON_THIS_THREAD } from "../model-flags.js";
import { printError, printJson, printLines, table } from "../terminal.js";

const SAMPLE = fileURLToPath(new URL("../models/sample.jpg", import.meta.url));
const WARMUPS = 2;
const PROFILES = 3;
const LISTED_LAYERS = 15;

// The refusals of a task after which the file can still run as a Network.
const NO_TASK =
  /^(head-unsupported|family-unsupported|model-ambiguous|model-unsupported|input-size-needed|quantization-too-coarse)$/;

/** A task or a network, with its input. */
interface Subject {
  readonly session: Session;
  /** Resolves to the time of the inference alone, where that is known. */
  call(): Promise<number | undefined>;
  profile(): Promise<Profile>;
  dispose(): Promise<void>;
}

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

async function openTask(model: string, options: CreateOptions, image: Pixels): Promise<Subject> {
  const task = await load(model, options);
  return {
    get session() {
      return task.session;
    },
    call: async () => (await task.predict(image))[0].speed.inference,
    profile: () => task.profile(image),
    dispose: () => task.dispose(),
  };
}

async function openNetwork(
  model: string,
  { engine, threads, widenHalf }: CreateOptions,
  inputs: Record<string, InputTensor>,
): Promise<Subject> {
  const network = await Network.create(model, { ...ON_THIS_THREAD, engine, threads, widenHalf });
  return {
    get session() {
      return network.session;
    },
    call: () => network.run(inputs).then(() => undefined),
    profile: () => network.profile(inputs),
    dispose: () => network.dispose(),
  };
}

async function timeEngine(open: () => Promise<Subject>, runs: number) {
  const start = performance.now();
  const subject = await open();
  try {
    const createMs = performance.now() - start;
    const calls: number[] = [];
    const inferences: number[] = [];
    for (let run = -WARMUPS; run < runs; run++) {
      const before = performance.now();
      const inference = await subject.call();
      if (run < 0) continue;
      calls.push(performance.now() - before);
      if (inference !== undefined) inferences.push(inference);
    }
    const { engine, threads } = subject.session;
    const profiles = Array.from({ length: engine === "builtin" ? PROFILES : 0 }, () => subject.profile());
    const [first, ...others] = await Promise.all(profiles);
    return {
      engine,
      threads,
      createMs,
      predictMs: quartile(calls, 2),
      spreadMs: (quartile(calls, 3) - quartile(calls, 1)) / 2,
      inferenceMs: inferences.length > 0 ? quartile(inferences, 2) : undefined,
      profile: first && fastestOf([first, ...others]),
    };
  } finally {
    await subject.dispose();
  }
}

function describeEngines(timings: Timing[]): string[] {
  const isTask = timings[0]?.inferenceMs !== undefined;
  return table([
    ["engine", "threads", "create, ms", ...(isTask ? ["predict, ms", "inference, ms"] : ["run, ms"])],
    ...timings.map(({ engine, threads, createMs, predictMs, spreadMs, inferenceMs }) => [
      engine,
      String(threads),
      createMs.toFixed(0),
      `${predictMs.toFixed(1)} ±${spreadMs.toFixed(1)}`,
      inferenceMs?.toFixed(1) ?? "",
    ]),
  ]);
}

/** Says why an engine gave no time. Gives nothing if the first one's error `ends` the attempt. */
async function timeEngines(
  engines: EngineName[],
  open: (engine: EngineName) => Promise<Subject>,
  runs: number,
  ends = (_error: VisionError) => false,
): Promise<Timing[] | undefined> {
  const timings: Timing[] = [];
  for (const engine of engines) {
    try {
      timings.push(await timeEngine(() => open(engine), runs));
    } catch (error) {
      if (!(error instanceof VisionError)) throw error;
      if (engine === engines[0] && ends(error)) return undefined;
      printError(`${engine}: ${error.message}`);
    }
  }
  return timings;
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
A file that is no known task is timed as Network.run() calls, on made-up tensors.
A time is the median, with half the distance between the quartiles.

  --image FILE        the picture to use; one of your own shows what skipping empty anchors really saves
  --shape NAME=1x3xHxW  an input's sizes; once for each input whose sizes are open. It always times Network
  --runs N            timed calls on each engine (default 10)
  --json              print it as JSON, with every layer
${MODEL_HELP}`,
  flags: {
    ...MODEL_FLAGS,
    image: { type: "string" },
    shape: { type: "string", multiple: true },
    runs: { type: "string" },
    json: { type: "boolean" },
  },
  async run([model, ...extra], flags) {
    if (!model || extra.length > 0) throw new UsageError("Name one model.");
    const runs = numberFlag("runs", flags.runs) ?? 10;
    if (!Number.isInteger(runs) || runs < 1)
      throw new UsageError("--runs must be a whole number, at least 1.");
    const options = modelOptions(flags);
    const image = await loadImage(flags.image ?? SAMPLE, ON_THIS_THREAD);
    const { format, inputs } = await inspectModel(model, { ...ON_THIS_THREAD, sidecar: flags.sidecar });
    const fallback = format === "onnx" ? "onnxruntime" : "litert";
    const engines = (options.engine ? [options.engine] : ["builtin", fallback]) as EngineName[];

    const asTask = (engine: EngineName) => openTask(model, { ...options, engine }, image);
    const hasNoTask = ({ code }: VisionError) => NO_TASK.test(code) && !flags.family && !flags.task;
    let timings = flags.shape ? undefined : await timeEngines(engines, asTask, runs, hasNoTask);
    if (!timings) {
      const tensors = madeUpInputs(inputs, flags.shape ?? [], sizeFlag("input-size", flags["input-size"]));
      const asNetwork = (engine: EngineName) => openNetwork(model, { ...options, engine }, tensors);
      timings = await timeEngines(engines, asNetwork, runs);
    }
    if (!timings?.length) return 1;
    if (flags.json) printJson(timings);
    else
      printLines([
        ...describeEngines(timings),
        ...timings.flatMap(({ profile }) => (profile ? describeLayers(profile) : [])),
      ]);
    return 0;
  },
});
