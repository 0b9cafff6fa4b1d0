// Which engine runs a model on a given provider.

import { ModelLoadError, ProviderNotAvailableError, withPreface } from "../../shared/errors.js";
import type { EngineWishes } from "../../shared/jobs.js";
import { hasFloat16Array } from "../../shared/platform.js";
import type { EngineName, Provider } from "../../shared/types.js";
import type { Context } from "../context.js";
import type { Executor, ModelFile } from "../core/bindings.js";
import type { EngineJob } from "./engine.js";
import { openLitert } from "./litert/open.js";
import { openOnnxruntime } from "./onnxruntime/open.js";
import type { Engine } from "./shared-engine.js";

export interface Choice {
  name: EngineName;
  /** How many run now. */
  readonly threads: number;
  /** Undefined for the builtin engine. */
  external?: Engine;
  /** Why the builtin engine was passed over. */
  reason?: string;
}

interface Candidate extends Pick<Context, "core" | "threads"> {
  file: ModelFile;
  executor: Executor;
  wishes: EngineWishes;
  /** Why the builtin engine is not to be tried, where it has been already. */
  obstacle: string | undefined;
}

function unavailable(reason: string): never {
  throw new ProviderNotAvailableError("provider-unavailable", reason);
}

async function external(
  { file, executor, threads }: Candidate,
  name: EngineName,
  open: (job: Omit<EngineJob, "files">) => Promise<Engine>,
): Promise<Choice> {
  // Where our own helper threads cannot start, neither can the engine's.
  await threads.started;
  file.makeRunnable();
  const engine = await open({ model: file.runnable(), threads: threads.running });
  try {
    executor.useExternal();
  } catch (error) {
    await engine.release();
    throw error;
  }
  return { name, threads: engine.threads, external: engine };
}

/** Only a graph that takes float16, and was not asked to widen, stays in half: on the CPU that is the slower form. */
function widenUnlessFedHalf({ file, wishes }: Candidate): void {
  if (wishes.widenHalf || !file.header().inputs.some(({ type }) => type === "float16")) file.widenHalf();
}

async function onWebGpu(candidate: Candidate): Promise<Choice> {
  const { file, wishes } = candidate;
  const { format, quantized } = file.header();
  const files = wishes.backends.webgpu;
  if (format !== "onnx") unavailable("it runs only ONNX models");
  if (wishes.engine !== "auto" && wishes.engine !== "onnxruntime")
    unavailable(`the ${wishes.engine} engine has no GPU path`);
  if (quantized) unavailable("quantised models give wrong results on it");
  if (!files) unavailable('the app has not imported "saccade-vision/webgpu"');
  if (!globalThis.navigator?.gpu) unavailable("this environment has no WebGPU");
  const adapter = (await navigator.gpu.requestAdapter()) ?? unavailable("there is no GPU adapter");

  // Without shader-f16, onnxruntime gives zeros for float16 weights, and no error.
  const lacksHalf = !adapter.features.has("shader-f16") && file.widenHalf();
  if (wishes.widenHalf || !hasFloat16Array()) file.widenHalf();
  const choice = await external(candidate, "onnxruntime", (job) =>
    openOnnxruntime({ ...job, files }, "webgpu"),
  );
  return lacksHalf
    ? { ...choice, reason: "The GPU has no shader-f16, so the model runs in float32." }
    : choice;
}

function onFallback(candidate: Candidate, name: EngineName): Promise<Choice> {
  const { litert, onnxruntime } = candidate.wishes.backends;
  if (name === "litert") return external(candidate, name, (job) => openLitert({ ...job, files: litert }));
  widenUnlessFedHalf(candidate);
  return external(candidate, name, (job) => openOnnxruntime({ ...job, files: onnxruntime }, "wasm"));
}

async function onWasm(candidate: Candidate): Promise<Choice> {
  const { core, file, executor, threads, wishes } = candidate;
  const { engine } = wishes;
  const fallback = file.header().format === "tflite" ? "litert" : "onnxruntime";
  if (engine === fallback) return onFallback(candidate, fallback);
  if (engine !== "auto" && engine !== "builtin") {
    throw new ModelLoadError(
      "engine-unsuitable",
      `The ${engine} engine cannot run this format. Leave \`engine\` out.`,
    );
  }

  const obstacle = candidate.obstacle ?? executor.useBuiltin(threads.pool, threads.wanted);
  if (obstacle === "") {
    await threads.started;
    return {
      name: "builtin",
      get threads() {
        return threads.running;
      },
    };
  }
  if (engine === "builtin")
    throw new ModelLoadError("engine-unsuitable", `${obstacle} Leave \`engine\` out.`);
  try {
    return { ...(await onFallback(candidate, fallback)), reason: obstacle };
  } catch (thrown) {
    throw withPreface(obstacle, core.explain(thrown));
  }
}

export function chooseEngine(provider: Provider, candidate: Candidate): Promise<Choice> {
  return provider === "webgpu" ? onWebGpu(candidate) : onWasm(candidate);
}
