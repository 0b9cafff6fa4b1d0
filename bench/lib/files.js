// Races a whole call on one file of file-list.mjs against its peer's bare inference and its float twin, in a page.
import "saccade-vision/litert";
import * as saccade from "saccade-vision";
import { PEERS, tensorOf } from "./peers.js";
import { loadFrames } from "./photos.js";
import { interleaveFor } from "./timing.js";

/** The width and height of an input, whose channels come first or last. */
function sizeOf([, second, third, fourth]) {
  return second <= 4 ? [fourth, third] : [third, second];
}

/** Resolves to the task or Network, and a function that calls it once. */
async function open(model, { options, pixels, inputs, size }, photos, engine) {
  const settings = { threads: 1, engine, ...options, ...pixels };
  const runner = await (pixels || inputs
    ? saccade.Network.create(model, settings)
    : saccade.load(model, settings));
  if (inputs) {
    const feeds = Object.fromEntries(runner.inputs.map(({ name }, index) => [name, tensorOf(inputs[index])]));
    return { runner, call: () => runner.run(feeds) };
  }
  const frames = await loadFrames(
    photos,
    size ?? sizeOf(pixels ? runner.inputs[0].shape : runner.session.inputShape),
  );
  return { runner, call: (round) => runner[pixels ? "run" : "predict"](frames[round % frames.length]) };
}

export async function openPeer(file, photos) {
  const { model, inputs, size, hasInt8Input, hasWeightsFile } = file;
  if (hasInt8Input) {
    const { call } = await open(model, file, photos, "litert");
    return async (round) => (await call(round))[0].speed.inference;
  }
  return PEERS[model.endsWith(".tflite") ? "litert" : "onnxruntime"](model, {
    inputs: size ? [{ dims: [1, 3, size[1], size[0]] }] : inputs,
    threads: 1,
    weights: hasWeightsFile ? `${model}.data` : undefined,
  });
}

/** Resolves to the milliseconds of each round for `ours`, `peer` and `twin`, and to why any of them cannot run. */
export async function raceFile({ file, twin, photos, budget }) {
  let engine;
  const openers = {
    async ours() {
      const { runner, call } = await open(file.model, file, photos);
      engine = runner.session.engine;
      return call;
    },
    peer: () => openPeer(file, photos),
    ...(twin && { twin: async () => (await open(twin, file, photos, "builtin")).call }),
  };
  const rivals = {};
  const failures = {};
  for (const [name, opener] of Object.entries(openers)) {
    const note = (error) => {
      failures[name] ??= String(error.message ?? error);
    };
    const call = await opener().catch(note);
    // LiteRT.js reports an operator that it lacks only in a call.
    if (call) rivals[name] = (round) => call(round).catch(note);
  }
  const times = await interleaveFor(rivals, budget);
  for (const name of Object.keys(failures)) delete times[name];
  return { engine, failures, times };
}
