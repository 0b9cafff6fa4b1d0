// A picture on its way to the runtime.
import type { AlphaOptions, Size } from "./types.js";

export interface Bitmap {
  bitmap: ImageBitmap;
  /** Whether its colours are known not to be multiplied by alpha. */
  straight: boolean;
}

export type ImageContent =
  | { kind: "encoded"; file: Blob; name: string }
  | { kind: "pixels"; data: Uint8Array<ArrayBuffer>; size: Size; channels: number }
  | { kind: "frame"; frame: VideoFrame }
  | ({ kind: "bitmap" } & Bitmap);

export type ImagePayload = ImageContent & AlphaOptions;

export const AS_STORED = { colorSpaceConversion: "none", premultiplyAlpha: "none" } as const;

export type TurnedFrame = VideoFrame & { rotation?: number; flip?: boolean };

/** Whether a frame of a bitmap says if the bitmap still has to be turned, as that of a photo may. */
export function framesShowOrientation(): boolean {
  return typeof VideoFrame === "function" && "rotation" in VideoFrame.prototype;
}

/** Whether a frame's bytes are the picture as it is shown, four to a pixel. */
export function holdsUprightRgb(frame: TurnedFrame): boolean {
  const { format, rotation, flip, visibleRect, displayWidth, displayHeight } = frame;
  const isUnscaled = visibleRect?.width === displayWidth && visibleRect.height === displayHeight;
  return isUnscaled && !rotation && !flip && /^(RGB|BGR)[AX]$/.test(format ?? "");
}

/** WebKit's frame of a transparent bitmap lets earlier pictures show through. No feature tells of that. */
export function framesSpoilBitmaps(): boolean {
  return navigator.userAgent.includes("AppleWebKit/605");
}
