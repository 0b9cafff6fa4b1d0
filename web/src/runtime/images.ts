// From what the page sent to pixels in the core.
import { borrow, type Core } from "../core/instantiate.js";
import type { CoreImage } from "../core/types.js";
import { ImageLoadError, lacksMemory, messageOf, naming } from "../errors.js";
import { inNode } from "../platform.js";
import type { Size } from "../types.js";
import { type Bitmap, copyBitmap, copyFrame, decodeInBrowser } from "./bitmap.js";
import { decodeWebp } from "./webp.js";

export type ImagePayload =
  | { kind: "encoded"; file: Blob; name: string }
  | { kind: "pixels"; data: Uint8Array<ArrayBuffer>; size: Size; channels: number }
  | { kind: "frame"; frame: VideoFrame }
  | ({ kind: "bitmap" } & Bitmap);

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

export async function readImage(core: Core, payload: ImagePayload, image: CoreImage): Promise<void> {
  if (payload.kind === "pixels") return image.reset(payload.size, payload.channels).set(payload.data);
  if (payload.kind === "frame") return copyFrame(payload.frame, image);
  if (payload.kind === "bitmap") return copyBitmap(payload, image);
  await decodeFile(core, payload.file, image).catch((thrown) => {
    throw naming(payload.name, core.explain(thrown));
  });
}
