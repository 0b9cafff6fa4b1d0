// The litert engine. It is a file of its own, which is fetched only for a model that needs it.
import {
  type CompiledModel,
  Environment,
  type LiteRt,
  loadLiteRt,
  Tensor,
  unloadLiteRt,
} from "@litertjs/core";
import type { BackendFiles } from "../../../shared/backends.js";
import {
  fatalError,
  InferenceError,
  ModelLoadError,
  messageOf,
  outOfMemory,
} from "../../../shared/errors.js";
import { elementsOf } from "../../../shared/tensors.js";
import type { Feed } from "../../core/bindings.js";
import type { EngineInstance, EngineJob, LoadedModel, OutputTensor } from "../engine.js";
import { loader } from "./wasm-utils.js";

// This copy of LiteRT.js is ours alone. Its default asks for a GPU device, and warns where there is none.
Environment.create = async () => new Environment({ webGpuDevice: null });

/** An int8 input is declared as uint8 in the runnable file, and takes the same bytes. */
function toTensor({ type, dims, bytes }: Feed): Tensor {
  return new Tensor(elementsOf(type === "int8" ? "uint8" : type, bytes) as Uint8Array<ArrayBuffer>, dims);
}

/** After an exception the whole instance goes, so only a run that returns has tensors to delete. */
async function run(compiled: CompiledModel, feeds: Feed[]): Promise<OutputTensor[]> {
  const inputs = feeds.map(toTensor);
  const outputs = await compiled.run(inputs);
  const copies = outputs.map((output) => ({
    dims: [...output.type.layout.dimensions],
    data: output.toTypedArray(),
  }));
  for (const tensor of [...inputs, ...outputs]) tensor.delete();
  return copies;
}

const refused = (cause: string) => new ModelLoadError("model-unsupported", `LiteRT cannot load it: ${cause}`);
const failed = (cause: string) => new InferenceError("inference-failed", `LiteRT failed: ${cause}`);

class Litert implements EngineInstance {
  readonly threads = 1;
  broken = false;
  private readonly library: LiteRt;

  constructor(library: LiteRt) {
    this.library = library;
  }

  async load({ model }: EngineJob): Promise<LoadedModel> {
    const compiled = await this.watch(
      () => this.library.loadAndCompile(model, { accelerator: "wasm" }),
      refused,
    );
    return {
      run: (feeds) => this.watch(() => run(compiled, feeds), failed),
      release: () => this.watch(async () => compiled.delete(), failed),
    };
  }

  /**
   * Where a run fails, LiteRT.js only logs that, and gives zeros. Its exceptions do not say what went wrong either, and
   * leave the wasm with no unwinding, so any failure ends the instance.
   */
  private async watch<Value>(work: () => Promise<Value>, describe: (cause: string) => Error): Promise<Value> {
    const [outcome] = await Promise.allSettled([work()]);
    const logged = loader.errors.splice(0).slice(0, 3).join(" ");
    if (outcome.status === "fulfilled" && !logged && !loader.starved) return outcome.value;
    this.broken = true;
    if (loader.starved) throw outOfMemory();
    const { reason } = outcome as PromiseRejectedResult;
    throw reason instanceof WebAssembly.RuntimeError
      ? fatalError(reason)
      : describe(logged || messageOf(reason));
  }
}

/** Starts an instance, in the place of the one before. */
export async function start(files: BackendFiles): Promise<EngineInstance> {
  Object.assign(loader, { files, errors: [], starved: false });
  unloadLiteRt();
  const library = await loadLiteRt("");
  // Unloading would call this, and so run code in a broken instance.
  library.delete = () => {};
  return new Litert(library);
}
