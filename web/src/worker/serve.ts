import { toRecord, VisionError } from "../shared/errors.js";
import { nextTask } from "../shared/next-task.js";
import type { Reply, Request, Setup } from "../shared/protocol.js";
import type { Call, Context } from "./context.js";
import { type Core, instantiateCore } from "./core/instantiate.js";
import { createServices, type Services } from "./services/services.js";
import { Threads } from "./threads.js";

/** Starts a runtime that answers through `reply`, and returns the function that takes its requests. */
export function serve(reply: (reply: Reply) => void): (request: Request) => void {
  const cleanups: (() => unknown)[] = [];
  let core: Core | undefined;
  let methods: Services | undefined;
  let current: Promise<void> | undefined;
  let aborted = false;

  const call: Call = {
    progress: (progress) => reply({ type: "progress", progress }),
    async checkpoint() {
      await nextTask();
      if (aborted) throw new VisionError("aborted", "The call was aborted.");
    },
  };

  async function start(setup: Setup): Promise<boolean> {
    try {
      core = await instantiateCore(setup.core);
    } catch (error) {
      if (setup.core.shared && (error as VisionError).code === "out-of-memory") return false;
      throw error;
    }
    const threads = new Threads(core, setup);
    cleanups.push(() => threads.stop());
    const context: Context = { core, threads, onClose: (cleanup) => cleanups.push(cleanup) };
    methods = createServices(context);
    return true;
  }

  async function answer(work: () => unknown): Promise<void> {
    aborted = false;
    try {
      reply({ type: "answer", value: await work() });
    } catch (thrown) {
      reply({ type: "error", error: core?.explain(thrown) ?? toRecord(thrown as VisionError) });
    }
  }

  async function close(): Promise<void> {
    aborted = true;
    await current;
    await Promise.allSettled(cleanups.splice(0).map(async (cleanup) => cleanup()));
    // A disposed task that the app still holds must not hold the memory.
    core = methods = undefined;
  }

  return (request) => {
    if (request.type === "setup") current = answer(() => start(request.setup));
    else if (request.type === "call")
      current = answer(() => (methods as Services)[request.method](request.args as never, call));
    else if (request.type === "abort") aborted = true;
    else close();
  };
}
