// What a page finds out about one task, besides the time of a call.
import { load } from "saccade-vision";
import { loadFrames } from "./photos.js";
import { watchMemories } from "./wasm-memory.js";

const options = { engine: "builtin", threads: 1 };

/** The stages of one call for each photo, after two that warm up. */
export async function stages({ model, photos, size }) {
  const task = await load(model, options);
  const frames = await loadFrames(photos, size);
  const calls = [];
  for (const frame of [...frames.slice(-2), ...frames]) {
    const start = performance.now();
    const [{ speed }] = await task.predict(frame);
    calls.push({ ...speed, whole: performance.now() - start });
  }
  return calls.slice(2);
}

/** One profile for each photo, after a call on each. */
export async function profiles({ model, photos, size }) {
  const task = await load(model, options);
  const frames = await loadFrames(photos, size);
  await task.predict(frames);
  const all = [];
  for (const frame of frames) all.push(await task.profile(frame));
  return all;
}

/** The bytes of wasm memory after each frame. */
export async function memory({ model, photos, size }) {
  const frames = await loadFrames(photos, size);
  const memoryBytes = watchMemories();
  const task = await load(model, { ...options, worker: false });
  const sizes = [];
  for (const frame of frames) {
    await task.predict(frame);
    sizes.push(memoryBytes());
  }
  return sizes;
}
