// From what the browser has decoded to pixels in the core.

import { taintedError } from "../../shared/image-errors.js";
import {
  AS_STORED,
  type Bitmap,
  framesShowOrientation,
  framesSpoilBitmaps,
  holdsUprightRgb,
} from "../../shared/image-payload.js";
import type { CoreImage } from "../core/bindings.js";

// A canvas may have only 16.7 megapixels on iOS, and has a longest side everywhere, so a picture is read in tiles.
const TILE_PIXELS = 4 * 1024 * 1024;
const TILE_SIDE = 8192;

let canvas: OffscreenCanvas | undefined;

export async function decodeInBrowser(source: Blob | VideoFrame): Promise<Bitmap> {
  return { bitmap: await createImageBitmap(source, AS_STORED), straight: true };
}

function copyThroughCanvas(bitmap: ImageBitmap, image: CoreImage): void {
  const { width, height } = bitmap;
  const pixels = image.reset({ width, height }, 4);
  const columns = Math.min(width, TILE_SIDE);
  const rows = Math.min(height, TILE_SIDE, Math.ceil(TILE_PIXELS / columns));
  if (canvas?.width !== columns || canvas.height !== rows) canvas = new OffscreenCanvas(columns, rows);
  const context = canvas.getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.globalCompositeOperation = "copy";
  for (let top = 0; top < height; top += rows) {
    for (let left = 0; left < width; left += columns) {
      context.drawImage(bitmap, -left, -top);
      const tile = context.getImageData(0, 0, Math.min(columns, width - left), Math.min(rows, height - top));
      const rowBytes = tile.width * 4;
      for (let y = 0; y < tile.height; y++)
        pixels.set(tile.data.subarray(y * rowBytes, (y + 1) * rowBytes), ((top + y) * width + left) * 4);
    }
  }
}

/**
 * A frame in its own format gives its bytes as they are: faster than a canvas, which also multiplies colours by
 * alpha. Returns whether those bytes were the picture.
 */
async function copyThroughFrame(
  source: ImageBitmap | VideoFrame,
  straight: boolean,
  image: CoreImage,
): Promise<boolean> {
  let frame: VideoFrame | undefined;
  try {
    frame = new VideoFrame(source, { timestamp: 0 });
    if (!holdsUprightRgb(frame)) return false;
    await frame.copyTo(image.reset({ width: frame.displayWidth, height: frame.displayHeight }, 4));
    if (frame.format?.startsWith("BGR")) image.swapRedAndBlue();
    if (frame.format?.endsWith("X")) image.ignoreAlpha();
    return straight || !image.mayBePremultiplied();
  } catch (error) {
    if (error instanceof WebAssembly.Exception) throw error;
    return false; // there is no VideoFrame, or none of such a bitmap
  } finally {
    frame?.close();
  }
}

/** Copies a bitmap's pixels into the core, and closes it. */
export async function copyBitmap({ bitmap, straight }: Bitmap, image: CoreImage): Promise<void> {
  try {
    if (framesSpoilBitmaps()) return copyThroughCanvas(bitmap, image);
    const trustsFrames = framesShowOrientation();
    if (trustsFrames && (await copyThroughFrame(bitmap, straight, image))) return;
    copyThroughCanvas(bitmap, image);
    // Photos are turned but opaque, and for other pictures a frame is the only way to their colours.
    if (trustsFrames || image.isOpaque()) return;
    if (!(await copyThroughFrame(bitmap, straight, image))) copyThroughCanvas(bitmap, image);
  } catch (error) {
    canvas = undefined; // a tainted canvas stays tainted
    throw (error as Error).name === "SecurityError" ? taintedError() : error;
  } finally {
    bitmap.close();
  }
}

/** The same for a frame. Where its pixels do not show whether it is straight, the browser converts it. */
export async function copyFrame(frame: VideoFrame, image: CoreImage): Promise<void> {
  try {
    if (!(await copyThroughFrame(frame, false, image))) await copyBitmap(await decodeInBrowser(frame), image);
  } finally {
    frame.close();
  }
}
