import { classOf } from "../../shared/platform.js";
import type { ImageSource } from "../../shared/types.js";
import { checkOptions, flag, type Rules, refuseOption, rule, wholeNumber } from "../options/check.js";
import { PREDICT_RULES } from "../options/rules.js";
import type { DetectionResult, Result } from "../results/results.js";
import type { Model } from "../tasks/model.js";
import { toDecodeOptions } from "../tasks/options.js";
import { Tracker } from "../track/index.js";
import type { Frames } from "./frames.js";
import { IterableFrames } from "./iterable-frames.js";
import { Pump, type Settings } from "./pump.js";
import type { ResultStream, StreamOptions, StreamResult, StreamSource } from "./types.js";
import { MediaStreamFrames, VideoFrames } from "./video-frames.js";

const { signal: signalRule, ...FRAME_RULES } = PREDICT_RULES;

const UPDATE_RULES: Rules<Omit<StreamOptions, "signal">> = {
  ...FRAME_RULES,
  track: flag,
  maxFps: rule("a number above 0", (value) => typeof value === "number" && value > 0),
  workers: wholeNumber(1, 16),
  keepFrame: flag,
};

const isIterable = (source: StreamSource): source is AsyncIterable<ImageSource> =>
  Symbol.asyncIterator in Object(source);

function framesOf(source: StreamSource): (wake: () => void) => Frames {
  if (isIterable(source)) return (wake) => new IterableFrames(source, wake);
  if (classOf(source) === "HTMLVideoElement")
    return (wake) => new VideoFrames(source as HTMLVideoElement, wake);
  // In Firefox, a canvas gives a CanvasCaptureMediaStream.
  if (classOf(source).endsWith("MediaStream"))
    return (wake) => new MediaStreamFrames(source as MediaStream, wake);
  return refuseOption(
    "source",
    classOf(source),
    "a video element, a MediaStream or an async iterable of images",
  );
}

function defaultWorkers({ session, inWorker }: Model, source: StreamSource): number {
  const usesOneCore = inWorker && session.threads === 1 && session.provider === "wasm";
  return usesOneCore && !isIterable(source) && navigator.hardwareConcurrency > 1 ? 2 : 1;
}

function toSettings(model: Model, source: StreamSource, options: StreamOptions): Settings {
  const { maxFps = Number.POSITIVE_INFINITY, workers = defaultWorkers(model, source), track } = options;
  if (track && !model.findsObjects) refuseOption("track", track, "left out for this task");
  const { confThreshold } = toDecodeOptions(options, model.defaults, model.vocabulary.names);
  return { ...options, confThreshold, maxFps, workers: model.inWorker ? workers : 1 };
}

export function openStream(model: Model, source: StreamSource, given?: StreamOptions): ResultStream<Result> {
  const initial = checkOptions(given, { ...UPDATE_RULES, signal: signalRule });
  const openFrames = framesOf(source);
  const left = new AbortController();
  const { signal } = left;
  let options = { ...initial };

  const pump = new Pump(model, toSettings(model, source, options), async (lane, { image }, settings) => {
    // The tracker follows objects through their weak detections too.
    const confThreshold = Math.min(settings.confThreshold ?? 1, settings.track ? Tracker.lowThreshold : 1);
    return (
      await lane.predict([image], { ...settings, confThreshold, raiseOnEmpty: false, signal })
    )[0] as Result;
  });

  async function* results(): AsyncGenerator<StreamResult<Result>> {
    const ends = [model.disposed, initial.signal];
    if (ends.some((end) => end?.aborted)) return;
    for (const end of ends) end?.addEventListener("abort", () => left.abort(), { signal });
    let tracker: Tracker | undefined;
    // Frees everything also for a caller that never asks again.
    const finish = () => generator.return(undefined);
    signal.addEventListener("abort", finish);
    try {
      for await (let { result, frame, settings } of pump.run(openFrames, signal)) {
        result.timestamp = frame.timestamp;
        if (settings.keepFrame) result.frame = frame.image;
        if (settings.track) {
          tracker ??= await Tracker.create({ assetsUrl: model.assetsUrl });
          result = tracker.update(result as DetectionResult, { confThreshold: settings.confThreshold });
        }
        model.refuseEmpty([result], settings);
        if (!signal.aborted) yield result as StreamResult<Result>;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      tracker?.dispose();
      left.abort();
    }
  }
  const generator = results();

  return {
    update(changes) {
      const checked = checkOptions(changes, UPDATE_RULES);
      // An option that is changed to undefined goes back to its default.
      const kept = Object.entries(options).filter(([name]) => !(name in Object(changes)));
      const changed = { ...Object.fromEntries(kept), ...checked };
      pump.update(toSettings(model, source, changed));
      options = changed;
    },
    [Symbol.asyncIterator]: () => ({
      next: () => generator.next(),
      return() {
        left.abort(); // a generator would first wait for its next frame
        return generator.return(undefined);
      },
    }),
  };
}
