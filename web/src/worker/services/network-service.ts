import type { ModelJob, Needs, NetworkInput } from "../../shared/jobs.js";
import { elementsOf } from "../../shared/tensors.js";
import type { Tensor } from "../../shared/types.js";
import type { Context } from "../context.js";
import type { CoreImage, ModelFile, RawNetwork } from "../core/bindings.js";
import { readImage } from "../images/read-image.js";
import { EngineRunner } from "../models/engine-runner.js";
import { readModelFiles } from "../models/model-files.js";

function outputOf(network: RawNetwork, index: number): Tensor {
  const { type, dims, bytes } = network.output(index);
  return { data: elementsOf(type, bytes.slice()), dims };
}

/** A model with no head: tensors or a picture in, and tensors out. */
export function networkService(context: Context) {
  const { core } = context;
  let runner: EngineRunner<RawNetwork>;
  let image: CoreImage | undefined;

  async function readNetwork({ files, spec }: ModelJob, file: ModelFile): Promise<RawNetwork | Needs> {
    // A sidecar tells of a head, so none is looked for.
    const needs = await readModelFiles(core, file, files);
    return needs?.weights.length ? needs : new core.RawNetwork(file, spec);
  }

  async function feederOf(input: NetworkInput): Promise<(network: RawNetwork) => void> {
    if (Array.isArray(input)) {
      return (network) => {
        network.setShapes(input.map(({ dims }) => dims));
        for (const [index, { bytes, asFloat }] of input.entries()) {
          network.inputBuffer(index, asFloat).set(bytes);
          network.acceptInput(index, asFloat);
        }
      };
    }
    const picture = image ?? new core.Image();
    image = picture;
    await readImage(core, input, picture);
    return (network) => network.prepare(picture);
  }

  return {
    async loadNetwork(job: ModelJob) {
      runner = new EngineRunner(context, job, (file) => readNetwork(job, file));
      const needs = await runner.open();
      if (needs) return { needs };
      return { inputs: runner.header.inputs, outputs: runner.header.outputs, session: runner.session };
    },

    async runNetwork(input: NetworkInput) {
      const outputs = await runner.run({
        feed: await feederOf(input),
        runBuiltin: (network) => network.runBuiltin(),
        read: (network) => runner.header.outputs.map((_, index) => outputOf(network, index)),
      });
      const pixels = "kind" in input && input.kind === "pixels" ? [input.data] : [];
      const spares = Array.isArray(input) ? input.map(({ bytes }) => bytes) : pixels;
      return { outputs, spares, running: { ...runner.session, metadata: undefined } };
    },

    async profileNetwork(input: NetworkInput) {
      return runner.profile(await feederOf(input), (network) => network.profileBuiltin());
    },
  };
}
