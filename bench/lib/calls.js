// Times whole calls of one task, in a page or in Node.
import { DetectClassify, Lfm2VlProcessor, load, loadImage } from "saccade-vision";

const MOST_CALLS = 5;
const ENOUGH_MS = 400;

async function open({ model, classifier, options }) {
  if (!model) {
    const processor = await Lfm2VlProcessor.create(undefined, options);
    return { call: (image) => processor.process(image), close: () => processor.dispose() };
  }
  const task = await (classifier
    ? DetectClassify.create({ detector: model, classifier }, options)
    : load(model, options));
  return { call: async (image) => (await task.predict(image))[0], close: () => task.dispose() };
}

/** A frame is pixels. Any other picture is a file: a path in Node, and in a page a Blob, as if uploaded. */
async function sourceOf({ file, isFrame }) {
  if (isFrame) return loadImage(file);
  return globalThis.document ? (await fetch(file)).blob() : file;
}

async function timeCall(call, source) {
  const start = performance.now();
  const result = await call(source).catch((error) => {
    if (error.code !== "image-too-large") throw error;
    return { isRefused: true };
  });
  const whole = performance.now() - start;
  return {
    whole,
    inference: result.speed?.inference,
    found: result.detections?.length,
    isRefused: result.isRefused,
  };
}

/** Resolves to the median call for each picture. */
export async function timeCalls({ warmup, pictures, ...task }) {
  const { call, close } = await open(task);
  const small = await sourceOf({ file: warmup });
  for (let round = 0; round < 2; round++) await call(small);
  const medians = [];
  for (const picture of pictures) {
    const source = await sourceOf(picture);
    const calls = [];
    const start = performance.now();
    while (calls.length < MOST_CALLS && performance.now() - start < ENOUGH_MS)
      calls.push(await timeCall(call, source));
    medians.push(calls.sort((a, b) => a.whole - b.whole)[(calls.length - 1) >> 1]);
  }
  await close();
  return medians;
}
