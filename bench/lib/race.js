// Races a whole predict() of ours against the peers' bare inference, in a page or in Node.
import { load } from "saccade-vision";
import { PEERS } from "./peers.js";
import { loadFrames } from "./photos.js";
import { interleave } from "./timing.js";

/**
 * `ours` maps a name to `{ model, size, options, stage }`: `size` is that of the frames, and `stage` may name one
 * part of `speed` to time in place of the whole call. `peers` maps "onnxruntime"
 * and "litert" to their models. Resolves to the milliseconds of each round, by those names.
 */
export async function race({ ours, peers = {}, photos, threads = 1, rounds, warmups }) {
  const rivals = {};
  const tasks = [];
  for (const [name, { model, size, options, stage }] of Object.entries(ours)) {
    const task = await load(model, { engine: "builtin", threads, ...options });
    if (task.session.threads !== (options?.threads ?? threads))
      throw new Error(`Only ${task.session.threads} threads started.`);
    const frames = await loadFrames(photos, size);
    rivals[name] = async (round) => {
      const [{ speed }] = await task.predict(frames[round % frames.length]);
      return speed[stage];
    };
    tasks.push(task);
  }
  for (const [name, model] of Object.entries(peers)) rivals[name] = await PEERS[name](model, { threads });
  const samples = await interleave(rivals, { rounds, warmups, rest: threads > 1 ? 100 : 0 });
  for (const task of tasks) await task.dispose();
  return samples;
}
