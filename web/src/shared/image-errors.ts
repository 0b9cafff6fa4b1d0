import { ImageLoadError, naming } from "./errors.js";
import { LIMITS } from "./facts.js";

export function taintedError(): ImageLoadError {
  return new ImageLoadError(
    "image-tainted",
    "The picture comes from another origin, so the browser forbids reading it. Serve it with CORS headers, and set " +
      '`crossOrigin = "anonymous"` on its element before it loads.',
  );
}

/** Refuses what the core would, before the page has spent time and memory on a copy of it. */
export function checkImageSize(width: number, height: number): void {
  const refuse = (limit: string) => {
    throw new ImageLoadError(
      "image-too-large",
      `The image is ${width}x${height}, past the limit of ${limit}`,
    );
  };
  if (width * height > LIMITS.imagePixels)
    refuse(`${LIMITS.imagePixels / 1e6} megapixels. Scale it down first.`);
  if (Math.max(width, height) > LIMITS.imageSide)
    refuse(`${LIMITS.imageSide} pixels to a side. Crop it first.`);
}

/** Starts an error in reading one of several images with its index. */
export function namingImage(index: number, count: number, error: unknown): unknown {
  const isOfImage = (error as Error | undefined)?.name === "ImageLoadError";
  return isOfImage && count > 1 ? naming(`Image at index ${index}`, error) : error;
}
