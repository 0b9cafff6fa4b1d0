// WebP, which the core leaves to the browser, and in Node to sharp.

import { ImageLoadError, lacksMemory, messageOf } from "../../shared/errors.js";
import { importAtRunTime, inNode } from "../../shared/platform.js";
import type { CoreImage, Scratch } from "../core/bindings.js";
import type { Core } from "../core/instantiate.js";
import { copyBitmap, decodeInBrowser } from "./bitmap.js";

function failDamaged(cause: unknown): never {
  if (lacksMemory(cause)) throw cause;
  throw new ImageLoadError(
    "image-corrupt",
    `The WebP file is damaged (${messageOf(cause).trim()}). Download or save it again.`,
  );
}

async function decodeWithSharp(file: Uint8Array, image: CoreImage): Promise<void> {
  const { default: sharp } = await importAtRunTime<typeof import("sharp")>("sharp").catch(() => {
    throw new ImageLoadError(
      "image-format-unsupported",
      "This is a WebP image, which in Node needs the optional package sharp. Install it with `npm install sharp`.",
    );
  });
  const { data, info } = await sharp(file).raw().toBuffer({ resolveWithObject: true }).catch(failDamaged);
  image.reset(info, info.channels).set(data);
}

export async function decodeWebp(core: Core, file: Scratch, image: CoreImage): Promise<void> {
  const bare = core.bareWebp(file);
  if (inNode) await decodeWithSharp(bare, image);
  else await copyBitmap(await decodeInBrowser(new Blob([bare])).catch(failDamaged), image);
  core.turnUpright(image, file);
}
