import type { Feed } from "../core/bindings.js";
import type { EngineInstance, EngineJob, OutputTensor } from "./engine.js";

/** One task's model on an engine outside the core. */
export interface Engine {
  threads: number;
  /** Gives nothing if the instance that held the model has broken since. The model must then be loaded again. */
  run(feeds: Feed[]): Promise<OutputTensor[] | undefined>;
  release(): Promise<void>;
}

/** The tasks on one thread take turns on one instance of an engine, and a new instance follows a broken one. */
class SharedEngine {
  private instance: EngineInstance | undefined;
  private turn: Promise<unknown> = Promise.resolve();

  open(job: EngineJob, start: () => Promise<EngineInstance>): Promise<Engine> {
    return this.inTurn(async () => {
      if (!this.instance || this.instance.broken) this.instance = await start();
      const { instance } = this;
      const model = await instance.load(job);
      return {
        threads: instance.threads,
        run: (feeds) => this.inTurn(async () => (instance.broken ? undefined : model.run(feeds))),
        release: () => this.inTurn(async () => (instance.broken ? undefined : model.release())),
      };
    });
  }

  private inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const result = this.turn.then(work);
    // Keeps no result alive.
    this.turn = Promise.allSettled([result]).then(() => {});
    return result;
  }
}

const engines = new Map<string, SharedEngine>();

/** Loads a model on the instance that tasks with this `key` share. `start` is called when that has no working instance. */
export function openEngine(
  key: string,
  job: EngineJob,
  start: () => Promise<EngineInstance>,
): Promise<Engine> {
  const engine = engines.get(key) ?? new SharedEngine();
  engines.set(key, engine);
  return engine.open(job, start);
}
