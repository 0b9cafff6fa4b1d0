import type { Corners } from "../../shared/core-values.js";
import type { ImagePayload } from "../../shared/image-payload.js";
import type { ModelFiles, Needs } from "../../shared/jobs.js";
import type { ModelHeader, RgbaPixels } from "../../shared/types.js";
import type { Context } from "../context.js";
import { borrow, type Core } from "../core/instantiate.js";
import { readImage } from "../images/read-image.js";
import { readModelFiles } from "../models/model-files.js";

/** Names that cannot be read are still in the metadata, which is what someone who inspects such a file wants to see. */
function namesIn(core: Core, { names }: ModelHeader["metadata"]): ModelHeader["names"] {
  try {
    return Object.fromEntries(names ? core.parseLabels(names) : []);
  } catch (error) {
    if (core.explain(error).code !== "labels-invalid") throw error;
    return {};
  }
}

/** The jobs that need no engine. */
export function toolService({ core }: Context) {
  return {
    inspect: (files: ModelFiles) =>
      borrow(new core.ModelFile(), async (file): Promise<{ needs: Needs } | { header: ModelHeader }> => {
        if ((await readModelFiles(core, file, files))?.sidecar)
          return { needs: { weights: [], sidecar: true } };
        const header = file.header();
        const metadata = Object.fromEntries(header.metadata);
        return { header: { ...header, metadata, names: namesIn(core, metadata) } };
      }),

    pixels: ({ payload, box }: { payload: ImagePayload; box?: Corners }) =>
      borrow(new core.Image(), async (image): Promise<RgbaPixels> => {
        await readImage(core, payload, image);
        const { data, width, height } = image.opaquePixels(box);
        return { data: new Uint8ClampedArray(data.buffer), width, height };
      }),
  };
}
