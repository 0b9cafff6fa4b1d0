// onnxruntime makes its own memory and workers, and offers no way to reach them. So we stand in for their constructors
// while it starts.
import type * as Onnxruntime from "onnxruntime-web";
import { abortable } from "../../../shared/abort.js";
import { messageOf } from "../../../shared/errors.js";
import { inNode } from "../../../shared/platform.js";
import { createMemory } from "../../core/memory.js";

export type Ort = typeof Onnxruntime;

const THREAD_NAME = "em-pthread";
const THREAD_START_TIMEOUT_MS = 15_000;

/** Sends `new owner[name](...)` to `construct` for as long as `work` takes. */
async function intercepting<Owner, Name extends keyof Owner>(
  owner: Owner,
  name: Name,
  construct: (Native: Owner[Name], parameters: never) => object,
  work: () => Promise<void>,
): Promise<void> {
  const Native = owner[name];
  owner[name] = new Proxy(Native as Owner[Name] & object, {
    construct: (_, parameters) => construct(Native, parameters as never),
  });
  try {
    await work();
  } finally {
    owner[name] = Native;
  }
}

/** onnxruntime starts with its first session. Any failure but that of its start shows that it runs. */
async function openFirstSession(ort: Ort): Promise<void> {
  const options = { executionProviders: ["wasm"], logSeverityLevel: 4 } as const;
  await ort.InferenceSession.create(new Uint8Array(1), options).catch((error) => {
    if (messageOf(error).includes("no available backend")) throw error;
  });
}

/** While they start, nothing else refers to them, and Firefox collects such a worker with its message undelivered. */
const startingThreads: Worker[] = [];

/** It waits for ever for a thread that cannot start. Its own `initTimeout` leaves a timer that keeps Node alive. */
async function startWithThreads(ort: Ort): Promise<void> {
  const failure = new AbortController();
  const settled = new AbortController();
  const timer = setTimeout(() => failure.abort(), THREAD_START_TIMEOUT_MS);
  const start = () => abortable(openFirstSession(ort), failure.signal);

  function onError(event: ErrorEvent): void {
    // Its own handler would throw the error at the global scope, where it would end our worker.
    event.stopImmediatePropagation();
    event.preventDefault();
    failure.abort();
  }

  function watch(Native: typeof Worker, [url, options]: ConstructorParameters<typeof Worker>): Worker {
    const worker = new Native(url, options);
    if (options?.name !== THREAD_NAME) return worker;
    worker.addEventListener("error", onError, { signal: settled.signal });
    startingThreads.push(worker);
    return worker;
  }

  try {
    await (inNode ? start() : intercepting(globalThis, "Worker", watch, start));
    settled.abort();
  } catch (error) {
    for (const worker of startingThreads) worker.terminate();
    throw error;
  } finally {
    clearTimeout(timer);
    startingThreads.length = 0;
  }
}

let turn: Promise<unknown> = Promise.resolve();

/** Copies start one at a time, so that each puts back the constructors that it found. */
export function startOnnxruntime(ort: Ort, threads: number): Promise<void> {
  const smaller = (Native: typeof WebAssembly.Memory, [limits]: [WebAssembly.MemoryDescriptor]) =>
    createMemory(limits, Native);
  const start = () => (threads > 1 ? startWithThreads(ort) : openFirstSession(ort));
  const started = turn.then(() => intercepting(WebAssembly, "Memory", smaller, start));
  turn = started.catch(() => {});
  return started;
}
