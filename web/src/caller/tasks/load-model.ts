import { abortable } from "../../shared/abort.js";
import type { ModelSpec } from "../../shared/core-values.js";
import type { ModelJob, Running, Stage } from "../../shared/jobs.js";
import { hasFloat16Array } from "../../shared/platform.js";
import type { CreateOptions, ModelOptions, ModelSource, Session, TaskName } from "../../shared/types.js";
import { locateBackends } from "../host/backend-files.js";
import type { Connection, ConnectionOptions } from "../host/connection.js";
import { Host } from "../host/host.js";
import { readLabels } from "../loading/labels.js";
import { ModelDownload } from "../loading/model-source.js";
import { threadCount, toEngineOptions, toSpecOptions } from "./options.js";

export interface StageRequest {
  stage: Stage;
  source: ModelSource;
  wanted: TaskName | undefined;
  /** `classifier` is the second stage of a fused file. */
  options: ModelOptions & { classifier?: Pick<ModelOptions, "labels"> };
}

export interface LoadedStage {
  stage: Stage;
  job: ModelJob;
  spec: ModelSpec;
  session: Session;
}

/** Models that are loaded in a runtime, with all that it takes to load them in another. */
export interface Loaded {
  host: Host;
  hostOptions: ConnectionOptions;
  stages: [main: LoadedStage, classifier?: LoadedStage];
}

async function loadStages(runtime: Pick<Connection, "call">, stages: Loaded["stages"]): Promise<void> {
  for (const loaded of stages)
    if (loaded) await runtime.call("loadModel", { stage: loaded.stage, job: loaded.job });
}

export function hostOptionsOf(options: CreateOptions): ConnectionOptions {
  return { worker: options.worker, assetsUrl: options.assetsUrl, threads: threadCount(options) };
}

export function engineWishesOf(options: CreateOptions): Omit<ModelJob, "files" | "spec"> {
  return {
    ...toEngineOptions(options),
    backends: locateBackends(options.assetsUrl),
    pageHasFloat16Array: hasFloat16Array(),
  };
}

/** Gives the same object for as long as the same engine runs. */
export function updatedSession(session: Session, running: Running): Session {
  const isSame = (["engine", "provider", "threads"] as const).every((key) => running[key] === session[key]);
  return isSame ? session : { ...running, metadata: session.metadata };
}

/** Starts a runtime, which lives on only if `load` succeeds. */
export async function inNewHost<Value>(
  hostOptions: ConnectionOptions,
  signal: AbortSignal | undefined,
  load: (host: Host) => Promise<Value>,
): Promise<Value> {
  const host = new Host(hostOptions);
  try {
    return await abortable(load(host), signal);
  } catch (error) {
    host.close();
    throw error;
  }
}

function withStages(
  hostOptions: ConnectionOptions,
  signal: AbortSignal | undefined,
  load: (host: Host) => Promise<Loaded["stages"]>,
): Promise<Loaded> {
  return inNewHost(hostOptions, signal, async (host) => {
    const stages = await load(host);
    host.restore = (connection) => loadStages(connection, stages);
    return { host, hostOptions, stages };
  });
}

export async function loadModels(requests: StageRequest[], options: CreateOptions): Promise<Loaded> {
  const { cache, signal, onProgress } = options;
  signal?.throwIfAborted();
  const shared = engineWishesOf(options);
  const specs = requests.map((request) => toSpecOptions(request.options, request.wanted));

  async function loadStage(host: Host, request: StageRequest, index: number): Promise<LoadedStage> {
    const { sidecar, externalData } = request.options;
    const [download, labels, classifierLabels] = await Promise.all([
      ModelDownload.start(request.source, { sidecar, externalData, cache, signal, onProgress }),
      readLabels(request.options.labels, options),
      readLabels(request.options.classifier?.labels, options),
    ]);
    const job = { ...shared, files: download.files, spec: { ...specs[index], labels, classifierLabels } };
    const { stage } = request;
    return { stage, job, ...(await download.feed(() => host.call("loadModel", { stage, job }))) };
  }

  return withStages(hostOptionsOf(options), signal, (host) => {
    const stages = Promise.all(requests.map((request, index) => loadStage(host, request, index)));
    return stages as Promise<Loaded["stages"]>;
  });
}

/** The same models in a runtime of their own, with nothing downloaded again. */
export function loadAgain({ hostOptions, stages }: Loaded): Promise<Loaded> {
  return withStages(hostOptions, undefined, (host) => loadStages(host, stages).then(() => stages));
}
