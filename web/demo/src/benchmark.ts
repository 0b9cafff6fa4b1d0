// Times the chosen model on each engine, and the builtin engine's layers.
import { type AnyTask, inspectModel, type Profile, type RgbaPixels } from "saccade-vision";
import { byId, type Content, milliseconds, note, percent, table } from "./dom.js";
import { fileOptions, type ModelChoice, openTask } from "./model-choice.js";
import { describeEngine } from "./model-panel.js";
import { plainWords, showBusy } from "./status.js";

const MOST_CALLS = 15;
const TIME_PER_ENGINE_MS = 3000;
const LAYERS_SHOWN = 10;

async function timeCalls(task: AnyTask, image: RgbaPixels): Promise<number[]> {
  await task.predict(image);
  const times: number[] = [];
  const end = performance.now() + TIME_PER_ENGINE_MS;
  while (times.length < MOST_CALLS && performance.now() < end) {
    const start = performance.now();
    await task.predict(image);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b);
}

function layerReport({ layers, peakGflops }: Profile): Content[] {
  const total = layers.reduce((sum, layer) => sum + layer.milliseconds, 0);
  const slowest = layers.toSorted((a, b) => b.milliseconds - a.milliseconds).slice(0, LAYERS_SHOWN);
  const rows = slowest.map(({ name, kernel, flops, milliseconds: time }) => [
    name,
    kernel,
    milliseconds(time),
    percent(time / total || 0),
    flops > 0 && time > 0 ? (flops / time / 1e6).toFixed(0) : "",
  ]);
  return [
    note(
      `The slowest of the built-in engine's ${layers.length} layers. One core here peaks at ${peakGflops.toFixed(0)} GFLOP/s.`,
    ),
    table(["Layer", "Kernel", "Time", "Share", "GFLOP/s"], rows),
  ];
}

async function enginesFor({ main }: ModelChoice): Promise<string[]> {
  const { format } = await inspectModel(main.source, { sidecar: fileOptions(main).sidecar });
  if (format === "tflite") return ["builtin", "litert"];
  const adapter = await navigator.gpu?.requestAdapter();
  return ["builtin", "onnxruntime", ...(adapter && !adapter.info.isFallbackAdapter ? ["webgpu"] : [])];
}

export async function runBenchmark(
  choice: ModelChoice,
  image: RgbaPixels,
  signal: AbortSignal,
): Promise<void> {
  const rows: string[][] = [];
  const remarks: Content[] = [];
  for (const engine of await enginesFor(choice)) {
    showBusy(`Timing ${engine}`);
    let task: AnyTask | undefined;
    try {
      task = await openTask(
        { ...choice, engine },
        { signal, ...(engine === "webgpu" && { providers: ["webgpu"] }) },
      );
      const times = await timeCalls(task, image);
      const [fastest = 0, median = 0] = [times[0], times[times.length >> 1]];
      rows.push([describeEngine(task), milliseconds(median), milliseconds(fastest), String(times.length)]);
      if (engine === "builtin") remarks.push(...layerReport(await task.profile(image)));
    } catch (error) {
      remarks.unshift(note(`Not timed on ${engine}: ${plainWords(error)}`));
    } finally {
      await task?.dispose();
    }
    if (signal.aborted) return;
    byId("benchmark-report").replaceChildren(
      table(["Engine", "Median call", "Fastest", "Calls"], rows),
      ...remarks,
    );
  }
}
