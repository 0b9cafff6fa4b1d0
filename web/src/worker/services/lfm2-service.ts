import { namingImage } from "../../shared/image-errors.js";
import type { ImagePayload } from "../../shared/image-payload.js";
import type { Lfm2VlInputs, Lfm2VlLayout, Lfm2VlSettings } from "../../shared/lfm2-types.js";
import type { Handle, Planner, View } from "../../shared/local-core.js";
import type { RgbaPixels } from "../../shared/types.js";
import type { Call, Context } from "../context.js";
import type { CoreImage } from "../core/bindings.js";
import { borrow } from "../core/instantiate.js";
import { readImage } from "../images/read-image.js";

declare module "../core/bindings.js" {
  interface CoreModule {
    Lfm2Patcher: new (settings: Lfm2VlSettings) => Patcher;
  }
}

interface Patcher extends Handle {
  start(image: CoreImage, view: View): void;
  writePatches(tensor: Float32Array): void;
  picture(): Uint8Array<ArrayBuffer>;
}

interface Tools {
  planner: Planner;
  patcher: Patcher;
  image: CoreImage;
}

function joined(parts: Float32Array<ArrayBuffer>[]): Float32Array<ArrayBuffer> {
  if (parts[0] && parts.length === 1) return parts[0];
  const whole = new Float32Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

export function lfm2Service({ core }: Context) {
  const withTools = <Value>(settings: Lfm2VlSettings, use: (tools: Tools) => Promise<Value>) =>
    borrow(new core.Lfm2Planner(settings), (planner) =>
      borrow(new core.Lfm2Patcher(settings), (patcher) =>
        borrow(new core.Image(), (image) => use({ planner, patcher, image })),
      ),
    );

  return {
    lfm2Inputs: ({ settings, images }: { settings: Lfm2VlSettings; images: ImagePayload[] }, call: Call) =>
      withTools(settings, async ({ planner, patcher, image }) => {
        const patchSize = settings.encoder_patch_size;
        const budget = planner.patchBudget();
        const patchLength = patchSize * patchSize * 3;
        const layouts: Lfm2VlLayout[] = [];
        const shapes: [rows: number, columns: number][] = [];
        const parts: Float32Array<ArrayBuffer>[] = [];
        for (const [position, payload] of images.entries()) {
          if (parts.length > 0) await call.checkpoint();
          await readImage(core, payload, image).catch((thrown) => {
            throw namingImage(position, images.length, core.explain(thrown));
          });
          const size = image.size();
          const views = planner.views(size);
          const values = new Float32Array(views.length * budget * patchLength);
          for (const [index, view] of views.entries()) {
            patcher.start(image, view);
            patcher.writePatches(values.subarray(index * budget * patchLength));
            shapes.push([view.window.height / patchSize, view.window.width / patchSize]);
          }
          layouts.push(planner.layout(size.width, size.height));
          parts.push(values);
        }

        const mask = new BigInt64Array(shapes.length * budget);
        for (const [index, [rows, columns]] of shapes.entries())
          mask.fill(1n, index * budget, index * budget + rows * columns);
        const inputs: Lfm2VlInputs = {
          pixelValues: { data: joined(parts), dims: [shapes.length, budget, patchLength] },
          pixelAttentionMask: { data: mask, dims: [shapes.length, budget] },
          spatialShapes: { data: BigInt64Array.from(shapes.flat(), BigInt), dims: [shapes.length, 2] },
          layouts,
        };
        return { inputs, spare: images.find((payload) => payload.kind === "pixels")?.data };
      }),

    lfm2Views: ({ settings, payload }: { settings: Lfm2VlSettings; payload: ImagePayload }) =>
      withTools(settings, async ({ planner, patcher, image }) => {
        await readImage(core, payload, image);
        return planner.views(image.size()).map((view): RgbaPixels => {
          patcher.start(image, view);
          const { width, height } = view.window;
          return { data: new Uint8ClampedArray(patcher.picture().buffer), width, height };
        });
      }),
  };
}
