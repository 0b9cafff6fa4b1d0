// From what the page sent to pixels in the core.

import { ImageLoadError, lacksMemory, messageOf, naming } from "../../shared/errors.js";
import type { ImageContent, ImagePayload } from "../../shared/image-payload.js";
import { inNode } from "../../shared/platform.js";
import type { CoreImage } from "../core/bindings.js";
import { borrow, type Core } from "../core/instantiate.js";
import { copyBitmap, copyFrame, decodeInBrowser } from "./bitmap.js";
import { decodeWebp } from "./webp.js";

/** A File cannot be read once it has been changed or moved on the disk. */
function failUnreadable(cause: unknown): never {
  if (lacksMemory(cause)) throw cause;
  throw new ImageLoadError(
    "image-unreadable",
    `The file cannot be read (${messageOf(cause)}). Choose it again.`,
  );
}

function decodeFile(core: Core, file: Blob, image: CoreImage): Promise<void> {
  return borrow(new core.Scratch(file.size), async (scratch) => {
    const bytes = new Uint8Array(await file.arrayBuffer().catch(failUnreadable));
    scratch.bytes().set(bytes);
    try {
      image.decode(scratch);
    } catch (thrown) {
      const error = core.explain(thrown);
      if (error.code !== "image-format-unsupported") throw error;
      if (core.imageFormat(scratch) === "webp") return decodeWebp(core, scratch, image);
      const bitmap = !inNode && (await decodeInBrowser(file).catch(() => undefined));
      if (!bitmap) throw error;
      await copyBitmap(bitmap, image);
    }
  });
}

async function readContent(core: Core, content: ImageContent, image: CoreImage): Promise<void> {
  if (content.kind === "frame") return copyFrame(content.frame, image);
  if (content.kind === "bitmap") return copyBitmap(content, image);
  if (content.kind === "pixels") return image.assign(content.size, content.channels, content.data);
  await decodeFile(core, content.file, image).catch((thrown) => {
    throw naming(content.name, core.explain(thrown));
  });
}

/** Leaves a transparent picture so, unless the payload says to ignore its alpha. */
export async function readImageWithAlpha(core: Core, payload: ImagePayload, image: CoreImage): Promise<void> {
  await readContent(core, payload, image);
  if (payload.alpha === "ignore") image.ignoreAlpha();
}

/** Gives the opaque picture that a model sees. */
export async function readImage(core: Core, payload: ImagePayload, image: CoreImage): Promise<void> {
  await readImageWithAlpha(core, payload, image);
  image.blendOntoWhite();
}
