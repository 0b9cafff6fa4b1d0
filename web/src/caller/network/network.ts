import { asyncDispose } from "../../shared/platform.js";
import type {
  AlphaOptions,
  EngineOptions,
  FetchOptions,
  HostOptions,
  ImageSource,
  InputTensor,
  ModelOptions,
  ModelSource,
  PixelOptions,
  Profile,
  Session,
  Tensor,
  TensorInfo,
} from "../../shared/types.js";
import { ModelDownload } from "../loading/model-source.js";
import { checkOptions, type Rules } from "../options/check.js";
import {
  ALPHA_RULES,
  ENGINE_RULES,
  FETCH_RULES,
  HOST_RULES,
  MODEL_RULES,
  PIXEL_RULES,
} from "../options/rules.js";
import { engineWishesOf, hostOptionsOf, inNewHost } from "../tasks/load-model.js";
import { toSpecOptions } from "../tasks/options.js";
import { NetworkClient, type Opened, type RunOptions } from "./client.js";

export type { RunOptions };

/** The pixel options and `inputSize` say how `run` prepares a picture. */
export interface NetworkOptions
  extends PixelOptions,
    AlphaOptions,
    EngineOptions,
    HostOptions,
    FetchOptions,
    Pick<ModelOptions, "inputSize" | "externalData" | "sidecar"> {}

const { inputSize, externalData, sidecar } = MODEL_RULES;

const NETWORK_RULES: Rules<NetworkOptions> = {
  ...PIXEL_RULES,
  inputSize,
  externalData,
  sidecar,
  ...ALPHA_RULES,
  ...ENGINE_RULES,
  ...HOST_RULES,
  ...FETCH_RULES,
};

const RUN_RULES: Rules<RunOptions> = { ...ALPHA_RULES, signal: FETCH_RULES.signal };

/** Any ONNX or TFLite file, with no head: named tensors or a picture in, and the file's own tensors out. */
export class Network {
  /** As `inspectModel` gives them. */
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  // A function keeps the client out of reach of reactive proxies, such as Vue's.
  private readonly client: () => NetworkClient;

  private constructor(client: NetworkClient, { inputs, outputs }: Opened) {
    this.client = () => client;
    this.inputs = inputs;
    this.outputs = outputs;
  }

  static async create(model: ModelSource, given?: NetworkOptions): Promise<Network> {
    const options = checkOptions(given, NETWORK_RULES);
    options.signal?.throwIfAborted();
    return inNewHost(hostOptionsOf(options), options.signal, async (host) => {
      const download = await ModelDownload.start(model, options);
      const job = {
        ...engineWishesOf(options),
        files: download.files,
        spec: toSpecOptions(options, undefined),
      };
      const opened = await download.feed<Opened>(() => host.call("loadNetwork", job));
      return new Network(new NetworkClient(host, job, opened, options), opened);
    });
  }

  /** The model's first input, its metadata, and what really runs it. */
  get session(): Session {
    return this.client().session;
  }

  /** Gives each output by its name. The inputs are taken at the call, and calls run in turn. */
  async run(
    input: Readonly<Record<string, InputTensor>> | ImageSource,
    options?: RunOptions,
  ): Promise<Record<string, Tensor>> {
    return this.client().run(input, checkOptions(options, RUN_RULES));
  }

  /** Times each layer of the builtin engine on one input. */
  async profile(
    input: Readonly<Record<string, InputTensor>> | ImageSource,
    options?: RunOptions,
  ): Promise<Profile> {
    return this.client().profile(input, checkOptions(options, RUN_RULES));
  }

  /** Frees the model and its workers. Calls that have not finished reject. */
  async dispose(): Promise<void> {
    this.client().dispose();
  }

  [asyncDispose](): Promise<void> {
    return this.dispose();
  }
}
