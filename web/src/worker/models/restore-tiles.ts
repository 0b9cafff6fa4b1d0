import type { Rect } from "../../shared/core-values.js";
import type { Handle } from "../../shared/local-core.js";
import type { Size } from "../../shared/types.js";
import { borrow } from "../core/instantiate.js";
import type { Picture } from "./picture.js";

declare module "../core/bindings.js" {
  interface RestoreTiles extends Handle {
    areas(): Rect[];
    add(tile: Prediction): void;
    takeAlphaOf(image: CoreImage): void;
    finish(into: Prediction): void;
  }
  interface CoreModule {
    RestoreTiles: new (image: Size, canvas: Size, upscale: number) => RestoreTiles;
  }
}

/** Leaves in `picture.into` the restored picture, whatever its size. The model sees only the colours. */
export function restoreInTiles({ core, call, runner, image, into, options, speed }: Picture): Promise<void> {
  return borrow(
    new core.RestoreTiles(image.size(), runner.spec.inputSize, runner.spec.upscale),
    async (tiles) => {
      image.bleedColours();
      for (const area of tiles.areas()) {
        await call.checkpoint();
        await runner.infer([{ image, area, into }], options, speed);
        const started = performance.now();
        tiles.add(into);
        speed.postprocess += performance.now() - started;
      }
      if (!image.isOpaque()) tiles.takeAlphaOf(image);
      tiles.finish(into);
    },
  );
}
