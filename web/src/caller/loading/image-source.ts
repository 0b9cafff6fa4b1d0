// From any image source to something that can be sent to the runtime.
import { ImageLoadError } from "../../shared/errors.js";
import { checkImageSize, taintedError } from "../../shared/image-errors.js";
import type { ImageContent, ImagePayload } from "../../shared/image-payload.js";
import { classOf } from "../../shared/platform.js";
import type { AlphaOptions, FileSource, ImageSource, Pixels } from "../../shared/types.js";
import { isFileSource, readFile } from "./file-source.js";
import { isDrawable, snapshot } from "./image-snapshot.js";

/** Gives a buffer of this many bytes, perhaps one that an earlier call has finished with. */
export type Allocate = (length: number) => Uint8Array<ArrayBuffer>;

function copyPixels({ data, width, height }: Pixels, allocate: Allocate): ImageContent {
  const channels = data.length / (width * height);
  const hasSize = [width, height].every((side) => Number.isInteger(side) && side > 0);
  if (!/^Uint8(Clamped)?Array$/.test(classOf(data)) || !hasSize || (channels !== 3 && channels !== 4)) {
    throw new ImageLoadError(
      "image-invalid",
      `Pixels must be a Uint8Array of width x height x 3 (RGB) or 4 (RGBA) bytes. This is a ${classOf(data)} of ` +
        `${data.length} for ${width}x${height}.`,
    );
  }
  checkImageSize(width, height);
  const copy = allocate(data.length);
  copy.set(data);
  return { kind: "pixels", data: copy, size: { width, height }, channels };
}

export interface PayloadOptions extends AlphaOptions {
  signal?: AbortSignal;
  allocate?: Allocate;
}

async function contentOf(
  source: ImageSource,
  { signal, allocate = (length) => new Uint8Array(length) }: PayloadOptions,
): Promise<ImageContent> {
  if (isDrawable(source)) return snapshot(source);
  if (isFileSource(source)) {
    const { blob, name } = await readFile(source as FileSource, "image", { signal, cache: false });
    return { kind: "encoded", file: blob, name };
  }
  if ((source as Pixels | undefined)?.data) return copyPixels(source as Pixels, allocate);
  throw new ImageLoadError(
    "image-invalid",
    `A value of type ${classOf(source)} is no image. Pass a URL, encoded bytes, { data, width, height }, or an img, ` +
      "canvas or video.",
  );
}

/** Takes its copy of the caller's pixels or bytes before it first waits. */
export async function toPayload(source: ImageSource, options: PayloadOptions = {}): Promise<ImagePayload> {
  return { alpha: options.alpha, ...(await contentOf(source, options)) };
}

function transferablesOf(payload: ImagePayload): Transferable[] {
  if (payload.kind === "encoded") return [];
  if (payload.kind === "pixels") return [payload.data.buffer];
  return [payload.kind === "frame" ? payload.frame : payload.bitmap];
}

/** Frees a payload's bitmap or frame, which would otherwise hold its memory until it is collected. */
function discard(payload: ImagePayload): void {
  for (const held of transferablesOf(payload)) (held as Partial<ImageBitmap>).close?.();
}

/** For the images that a failed call had taken, or is still taking. */
export function discardAll(payloads: Promise<ImagePayload>[]): void {
  for (const payload of payloads) payload.then(discard, () => {});
}

/** Sends payloads with `call`, and frees their bitmaps and frames if that fails. */
export async function sendImages<Value>(
  payloads: ImagePayload[],
  call: (transfer: Transferable[]) => Promise<Value>,
): Promise<Value> {
  try {
    return await call(payloads.flatMap(transferablesOf));
  } catch (error) {
    payloads.forEach(discard);
    // postMessage refuses the bitmap of a tainted picture.
    throw (error as Error | undefined)?.name === "DataCloneError" ? taintedError() : error;
  }
}
