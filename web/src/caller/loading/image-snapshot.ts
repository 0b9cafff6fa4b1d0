// From an element, a canvas, a bitmap or a frame to a copy of what it holds now.
import { ImageLoadError, messageOf } from "../../shared/errors.js";
import { checkImageSize, taintedError } from "../../shared/image-errors.js";
import {
  AS_STORED,
  framesShowOrientation,
  framesSpoilBitmaps,
  holdsUprightRgb,
  type ImageContent,
  type TurnedFrame,
} from "../../shared/image-payload.js";
import { classOf } from "../../shared/platform.js";
import type { Size } from "../../shared/types.js";

/** How each kind of source names its own width and height. */
const SIDES = {
  HTMLImageElement: ["naturalWidth", "naturalHeight"],
  HTMLVideoElement: ["videoWidth", "videoHeight"],
  VideoFrame: ["displayWidth", "displayHeight"],
  HTMLCanvasElement: ["width", "height"],
  OffscreenCanvas: ["width", "height"],
  ImageBitmap: ["width", "height"],
} as const;

export function isDrawable(source: unknown): source is ImageBitmapSource {
  return Object.hasOwn(SIDES, classOf(source));
}

export function sizeOfDrawable(source: ImageBitmapSource): Size {
  const [width, height] = SIDES[classOf(source) as keyof typeof SIDES];
  return { width: Reflect.get(source, width), height: Reflect.get(source, height) };
}

const NO_PROFILE = { colorSpaceConversion: "none" } as const;
/**
 * Every browser draws a video upright that is stored sideways. `createImageBitmap` is faster, but in Firefox it
 * leaves such a video as it is stored, and in Chromium it squeezes such a `VideoFrame` into the stored size.
 */
function drawUpright(source: CanvasImageSource, width: number, height: number): ImageBitmap {
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")?.drawImage(source, 0, 0, width, height);
  return canvas.transferToImageBitmap();
}

/** The frame that a video shows now. */
export async function copyVideoFrame(video: HTMLVideoElement): Promise<ImageBitmap> {
  if (framesShowOrientation()) return createImageBitmap(video, NO_PROFILE);
  return drawUpright(video, video.videoWidth, video.videoHeight);
}

/** A frame shares a bitmap's pixels, where a second bitmap that keeps them as they are would be a copy. */
function frameOf(bitmap: ImageBitmap): VideoFrame | undefined {
  try {
    return framesShowOrientation() && !framesSpoilBitmaps()
      ? new VideoFrame(bitmap, { timestamp: 0 })
      : undefined;
  } catch {
    return undefined;
  }
}

/** Any option costs this thread a pass over the pixels, so a source gets only those that it needs. */
async function bitmapOf(source: ImageBitmapSource, options?: ImageBitmapOptions): Promise<ImageContent> {
  return {
    kind: "bitmap",
    bitmap: await createImageBitmap(source, options),
    straight: options === AS_STORED,
  };
}

async function contentOfFrame(frame: TurnedFrame): Promise<ImageContent> {
  if (holdsUprightRgb(frame)) return { kind: "frame", frame: frame.clone() };
  if (!frame.rotation) return bitmapOf(frame, frame.format?.includes("A") ? AS_STORED : NO_PROFILE);
  return {
    kind: "bitmap",
    bitmap: drawUpright(frame, frame.displayWidth, frame.displayHeight),
    straight: false,
  };
}

async function copyOf(source: ImageBitmapSource): Promise<ImageContent> {
  switch (classOf(source)) {
    case "HTMLImageElement":
      return bitmapOf(source, AS_STORED);
    case "ImageBitmap": {
      const frame = frameOf(source as ImageBitmap);
      if (frame) return { kind: "frame", frame };
      // Firefox leaves the bitmap of a canvas multiplied by alpha, whatever the options say.
      return { kind: "bitmap", bitmap: await createImageBitmap(source, AS_STORED), straight: false };
    }
    case "VideoFrame":
      return contentOfFrame(source as VideoFrame);
    case "HTMLVideoElement":
      return { kind: "bitmap", bitmap: await copyVideoFrame(source as HTMLVideoElement), straight: false };
    default:
      return bitmapOf(source);
  }
}

/**
 * Resolves once the img has loaded or failed. Its `decode()` would not do, as it decodes a picture before its size
 * can be checked.
 */
function loaded(image: HTMLImageElement): Promise<void> {
  const listening = new AbortController();
  return new Promise<void>((resolve) => {
    for (const type of ["load", "error"])
      image.addEventListener(type, () => resolve(), { signal: listening.signal });
    if (image.loading === "lazy") image.loading = "eager"; // out of sight, it would never load
    // Neither event comes if the img loses its source meanwhile.
    const watcher = new MutationObserver(() => image.complete && resolve());
    watcher.observe(image, { attributeFilter: ["src", "srcset"] });
    listening.signal.onabort = () => watcher.disconnect();
  }).finally(() => listening.abort());
}

/**
 * While a video seeks, as one that loops does at each end, it has no frame, or in WebKit one that is not turned upright.
 * It also lacks one for a moment as it starts to play.
 */
function awaitsFrame({ readyState, HAVE_METADATA, seeking, paused, error }: HTMLVideoElement): boolean {
  return !error && (seeking || (readyState === HAVE_METADATA && !paused));
}

function nextChange(video: HTMLVideoElement): Promise<unknown> {
  const listening = new AbortController();
  return new Promise((resolve) => {
    for (const type of ["seeked", "loadeddata", "canplay", "pause", "emptied", "error"])
      video.addEventListener(type, resolve, { signal: listening.signal });
  }).finally(() => listening.abort());
}

const LARGE_PIXELS = 2_000_000;

/**
 * A bitmap of an img is decoded on this thread, so a large one goes to the worker as its file. Only blob: and data:
 * URLs are sure to hold still what the img shows.
 */
function isLargeUpload({ currentSrc, naturalWidth, naturalHeight }: HTMLImageElement): boolean {
  return /^(blob|data):/.test(currentSrc) && naturalWidth * naturalHeight > LARGE_PIXELS;
}

async function uploadedFile(image: HTMLImageElement): Promise<Blob | undefined> {
  const url = image.currentSrc;
  const file = await fetch(url)
    .then((response) => response.blob())
    .catch(() => undefined);
  if (file?.type === "image/jpeg" || file?.type === "image/png") return file;
  if (image.complete && image.currentSrc === url) return undefined;
  throw new ImageLoadError(
    "image-not-ready",
    "The img was given another picture while it was read. Await the call first, or pass the file itself.",
  );
}

export async function snapshot(source: ImageBitmapSource): Promise<ImageContent> {
  const kind = classOf(source);
  const video = kind === "HTMLVideoElement" ? (source as HTMLVideoElement) : undefined;
  while (video && awaitsFrame(video)) await nextChange(video);
  if (video && video.readyState < 2) {
    throw new ImageLoadError(
      "image-not-ready",
      "The video has no frame yet. Wait for its `loadeddata` event.",
    );
  }
  const image = kind === "HTMLImageElement" ? (source as HTMLImageElement) : undefined;
  try {
    if (image?.complete === false) await loaded(image);
    const { width, height } = sizeOfDrawable(source);
    checkImageSize(width, height);
    const file = image && isLargeUpload(image) && (await uploadedFile(image));
    return file ? { kind: "encoded", file, name: "The img" } : await copyOf(source);
  } catch (cause) {
    if (cause instanceof ImageLoadError) throw cause;
    if ((cause as Error).name === "SecurityError") throw taintedError();
    const problem = image ? "The img has failed to load" : `The ${kind} has no pixels`;
    throw new ImageLoadError("image-not-ready", `${problem}: ${messageOf(cause)}`, { cause });
  }
}
