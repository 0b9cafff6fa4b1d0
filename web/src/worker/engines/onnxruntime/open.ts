import type { InferenceSession, Tensor } from "onnxruntime-web";
import { abortable } from "../../../shared/abort.js";
import {
  fatalError,
  InferenceError,
  lacksMemory,
  ModelLoadError,
  messageOf,
} from "../../../shared/errors.js";
import { elementsOf } from "../../../shared/tensors.js";
import type { Provider } from "../../../shared/types.js";
import type { Feed } from "../../core/bindings.js";
import type { EngineInstance, EngineJob, LoadedModel, OutputTensor } from "../engine.js";
import { type Engine, openEngine } from "../shared-engine.js";
import { loadOnnxruntime } from "./module.js";
import type { Ort } from "./start.js";

function toTensor(ort: Ort, { type, dims, bytes }: Feed): Tensor {
  return new ort.Tensor(type as Tensor.Type, elementsOf(type, bytes), dims);
}

const losses = new WeakMap<GPUDevice, AbortSignal>();

/** Aborts when the device is lost. A run on such a device may never settle, or may give zeros. */
function lossOf(device: GPUDevice): AbortSignal {
  if (!losses.has(device)) {
    const loss = new AbortController();
    device.lost.then(({ message }) => loss.abort(new Error(`the GPU device was lost (${message})`)));
    losses.set(device, loss.signal);
  }
  return losses.get(device) as AbortSignal;
}

class Onnxruntime implements EngineInstance {
  readonly threads: number;
  broken = false;
  private readonly ort: Ort;
  private readonly provider: Provider;

  constructor(ort: Ort, provider: Provider) {
    this.ort = ort;
    this.provider = provider;
    this.threads = ort.env.wasm.numThreads ?? 1;
  }

  async load({ model }: EngineJob): Promise<LoadedModel> {
    const { ort, provider } = this;
    const options: InferenceSession.SessionOptions = { executionProviders: [provider], logSeverityLevel: 4 };
    const session = await this.watch(ort.InferenceSession.create(model, options), (cause) => {
      return new ModelLoadError("model-invalid", `onnxruntime cannot load it: ${cause}`);
    });
    const loss = provider === "webgpu" ? lossOf((await ort.env.webgpu.device) as GPUDevice) : undefined;
    const failed = (cause: string) => new InferenceError("inference-failed", `onnxruntime failed: ${cause}`);
    return {
      run: async (feeds) => {
        const inputs = Object.fromEntries(feeds.map((feed) => [feed.name, toTensor(ort, feed)]));
        const outputs = await this.watch(abortable(session.run(inputs), loss), failed);
        return session.outputNames.map((name) => outputs[name] as OutputTensor);
      },
      release: () => this.watch(session.release(), failed),
    };
  }

  /** onnxruntime reports what it has unwound from as a plain Error. A trap can also be a TypeError in its glue. */
  private watch<Value>(work: Promise<Value>, describe: (cause: string) => Error): Promise<Value> {
    return work.catch((thrown) => {
      const noRoomForOutputs = thrown instanceof RangeError && lacksMemory(thrown);
      const crashed = thrown?.name !== "Error" && !noRoomForOutputs;
      // What the GPU throws, or its loss, stops the wasm in the middle of a call, and the next would never end.
      const interrupted = this.provider === "webgpu" && !messageOf(thrown).includes("ERROR_CODE");
      this.broken ||= crashed || interrupted;
      throw crashed || lacksMemory(thrown) ? fatalError(thrown) : describe(messageOf(thrown));
    });
  }
}

export function openOnnxruntime(job: EngineJob, provider: Provider): Promise<Engine> {
  const { files = {}, threads } = job;
  // An instance's number of threads is fixed at its start.
  return openEngine(
    `${files.api} ${threads}`,
    job,
    async () => new Onnxruntime(await loadOnnxruntime(files, threads), provider),
  );
}
