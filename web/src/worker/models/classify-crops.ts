import { borrow } from "../core/instantiate.js";
import type { ModelRunner } from "./model-runner.js";
import type { Picture } from "./picture.js";

/** Gives each detection in `picture.into` the classes of its crop from the full-size picture. */
export function classifyCrops(
  { core, call, image, into, options, speed }: Picture,
  classifier: ModelRunner,
): Promise<void> {
  const cropOptions = { ...classifier.spec.defaults, topK: options.topK };
  return borrow(new core.Prediction(), async (crop) => {
    for (const [index, area] of into.cropAreas(image).entries()) {
      await call.checkpoint();
      await classifier.infer([{ image, area, into: crop }], cropOptions, speed);
      into.setClassification(index, crop);
    }
  });
}
