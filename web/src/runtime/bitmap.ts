// From what the browser has decoded to pixels in the core.
import type { CoreImage } from "../core/types.js";
import { taintedError } from "../loading/image-errors.js";

declare module "../core/types.js" {
  interface CoreImage {
    isOpaque(): boolean;
    swapRedAndBlue(): void;
  }
}

export interface Bitmap {
  bitmap: ImageBitmap;
  /** Whether it was made with `premultiplyAlpha: "none"`, so that it has the colours of transparent pixels. */
  straight: boolean;
}

// A canvas may have only 16.7 megapixels on iOS, and has a longest side everywhere, so a picture is read in tiles.
const TILE_PIXELS = 4 * 1024 * 1024;
const TILE_SIDE = 8192;

let canvas: OffscreenCanvas | undefined;

export async function decodeInBrowser(file: Blob): Promise<Bitmap> {
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none", premultiplyAlpha: "none" });
  return { bitmap, straight: true };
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
 * A canvas multiplies colours by alpha, and so does a frame that is asked for another format. A frame in its own
 * format gives the bitmap's bytes, but does not turn them.
 */
async function copyThroughFrame(bitmap: ImageBitmap, image: CoreImage): Promise<void> {
  const frame: VideoFrame & { rotation?: number; flip?: boolean } = new VideoFrame(bitmap, { timestamp: 0 });
  try {
    const { width, height } = bitmap;
    const isUpright =
      !frame.rotation &&
      !frame.flip &&
      frame.visibleRect?.width === width &&
      frame.visibleRect.height === height;
    if (!isUpright || (frame.format !== "RGBA" && frame.format !== "BGRA")) return;
    await frame.copyTo(image.reset({ width, height }, 4));
    if (frame.format === "BGRA") image.swapRedAndBlue();
  } finally {
    frame.close();
  }
}

/** Copies a bitmap's pixels into the core, and closes it. */
export async function copyBitmap({ bitmap, straight }: Bitmap, image: CoreImage): Promise<void> {
  try {
    copyThroughCanvas(bitmap, image);
    // Where there is no VideoFrame, or none this large, the canvas's pixels stay.
    if (straight && !image.isOpaque()) await copyThroughFrame(bitmap, image).catch(() => {});
  } catch (error) {
    canvas = undefined; // a tainted canvas stays tainted
    throw (error as Error).name === "SecurityError" ? taintedError() : error;
  } finally {
    bitmap.close();
  }
}
