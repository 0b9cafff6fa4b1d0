// Races fused detect-then-classify files against the same two models unfused, in a page.
import { DetectClassify, Detector, fuseDetectClassify, loadImage } from "saccade-vision";
import { interleave } from "./timing.js";

const THRESHOLDS = { confThreshold: 0.25, iouThreshold: 0.45 };

async function photosOfThreeToFiveObjects(model, photos) {
  const detector = await Detector.create(model, THRESHOLDS);
  const chosen = [];
  for (const photo of photos) {
    const pixels = await loadImage(photo);
    const [{ length }] = await detector.predict(pixels);
    if (length >= 3 && length <= 5) chosen.push(pixels);
  }
  await detector.dispose();
  return chosen;
}

/** `full` and `half` are each `{ detector, classifier }`. Resolves to the milliseconds of each round, by form. */
export async function racePipelines({ full, half, photos, rounds }) {
  const frames = await photosOfThreeToFiveObjects(full.detector, photos);
  const fuse = ({ detector, classifier }, options) =>
    fuseDetectClassify(detector, classifier, { ...options, normalization: "imagenet", validate: false });
  const classifier = { family: "imagenet" };
  const forms = {
    fusedOnOnnxruntime: [await fuse(full), { engine: "onnxruntime" }],
    fused: [await fuse(full)],
    fusedHalf: [await fuse(half)],
    fusedDynamic: [await fuse(full, { maxDetections: null })],
    pairOnOnnxruntime: [full, { engine: "onnxruntime", classifier }],
    pair: [full, { classifier }],
  };
  const rivals = {};
  for (const [name, [model, options]] of Object.entries(forms)) {
    const task = await DetectClassify.create(model, { threads: 1, ...THRESHOLDS, ...options });
    rivals[name] = (round) => task.predict(frames[round % frames.length]);
  }
  return { photoCount: frames.length, times: await interleave(rivals, { rounds, warmups: 1 }) };
}
