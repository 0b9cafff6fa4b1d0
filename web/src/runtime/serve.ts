import { type Core, instantiateCore } from "../core/instantiate.js";
import { toRecord, VisionError } from "../errors.js";
import type { Method, Reply, Request, Setup } from "../host/protocol.js";
import type { Call, Context } from "./context.js";
import { createServices, type Methods } from "./services.js";
import { Threads } from "./threads.js";

/** Lets messages in, which a loop of promises would not, and is not slowed in a hidden tab, as a timer is. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(0);
  });
}

/** Starts a runtime that answers through `reply`, and returns the function that takes its requests. */
export function serve(reply: (reply: Reply) => void): (request: Request) => void {
  const cleanups: (() => unknown)[] = [];
  let core: Core | undefined;
  let running: Promise<Methods> | undefined;
  let current: Promise<void> | undefined;
  let aborted = false;

  const call: Call = {
    progress: (progress) => reply({ type: "progress", progress }),
    async checkpoint() {
      await nextTask();
      if (aborted) throw new VisionError("aborted", "The call was aborted.");
    },
  };

  async function start(setup: Setup): Promise<Methods> {
    core = await instantiateCore(setup.core);
    const threads = new Threads(core, setup);
    cleanups.push(() => threads.stop());
    const context: Context = { core, threads, onClose: (cleanup) => cleanups.push(cleanup) };
    return createServices(context);
  }

  async function answer(method: Method, args: unknown): Promise<void> {
    aborted = false;
    try {
      const methods = (await running) as Methods;
      reply({ type: "answer", value: await methods[method](args as never, call) });
    } catch (thrown) {
      reply({ type: "error", error: core?.explain(thrown) ?? toRecord(thrown as VisionError) });
    }
  }

  async function close(): Promise<void> {
    aborted = true;
    await Promise.allSettled([running, current]);
    await Promise.allSettled(cleanups.splice(0).map(async (cleanup) => cleanup()));
    // A disposed task that the app still holds must not hold the memory.
    core = running = undefined;
  }

  return (request) => {
    if (request.type === "setup") {
      running = start(request.setup);
      running.catch(() => {}); // the first call reports it
    } else if (request.type === "call") current = answer(request.method, request.args);
    else if (request.type === "abort") aborted = true;
    else close();
  };
}
