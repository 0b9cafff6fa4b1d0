import type { Rect } from "../../shared/core-values.js";
import type { Slicing } from "../../shared/jobs.js";
import type { Handle } from "../../shared/local-core.js";
import type { Size } from "../../shared/types.js";
import type { Prediction } from "../core/bindings.js";
import { borrow } from "../core/instantiate.js";
import type { Picture } from "./picture.js";

interface SliceMerger extends Handle {
  /** Takes the detections out of `found`. */
  add(found: Prediction, view: Rect): void;
  merge(agnostic: boolean, limit: number, into: Prediction): void;
}

declare module "../core/bindings.js" {
  interface CoreModule {
    sliceViews(image: Size, tile: Size, overlap: number): Rect[];
    SliceMerger: new (image: Size) => SliceMerger;
  }
}

const NO_LIMIT = 2 ** 31 - 1;

/** Leaves in `picture.into` the merged results of the picture's tiles and of the whole. */
export function predictSliced(
  picture: Picture,
  { size, overlap = 0.2, limit = NO_LIMIT }: Slicing,
): Promise<void> {
  const { core, call, runner, image, into, options, speed } = picture;
  const tile = size ? { width: size, height: size } : runner.spec.inputSize;
  const views = core.sliceViews(image.size(), tile, overlap);

  return borrow(new core.SliceMerger(image.size()), async (merger) => {
    for (const [index, area] of views.entries()) {
      await call.checkpoint();
      await runner.infer([{ image, area, into }], options, speed);
      if (views.length > 1) merger.add(into, area);
      call.progress({ stage: "tiles", loaded: index + 1, total: views.length });
    }
    const started = performance.now();
    if (views.length > 1) merger.merge(options.agnostic, limit, into);
    speed.postprocess += performance.now() - started;
  });
}
