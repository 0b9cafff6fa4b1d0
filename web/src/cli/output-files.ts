// Writes the command line's files, and never over one of its inputs.
import { mkdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Canvas } from "@napi-rs/canvas";
import type { RgbaPixels } from "../index.js";

const JPEG_QUALITY = 92;

/** The same for every path to one file, through links and whatever the case. Undefined if there is no such file. */
export async function identity(path: string): Promise<string | undefined> {
  const found = await stat(path, { bigint: true }).catch(() => undefined);
  return found && `${found.dev}:${found.ino}`;
}

export interface PictureToWrite {
  name: string;
  format: "jpg" | "png";
  pixels: RgbaPixels;
  drawOn?: (canvas: Canvas) => void;
}

/** Resolves to the path that it wrote. */
export type WritePicture = (picture: PictureToWrite) => Promise<string>;

/** A name that an input or an earlier picture has gets -2, -3 and so on. */
export async function openPictureFolder(folder: string, inputs: readonly string[]): Promise<WritePicture> {
  const { createCanvas, ImageData } = await import("@napi-rs/canvas").catch((cause) => {
    throw new Error(
      "--out needs the optional package @napi-rs/canvas. Install it with `npm install @napi-rs/canvas`.",
      { cause },
    );
  });
  await mkdir(folder, { recursive: true });
  const protectedFiles = new Set(await Promise.all(inputs.map(identity)));

  async function freePath(name: string, extension: string): Promise<string> {
    for (let copy = 1; ; copy++) {
      const path = join(folder, `${name}${copy > 1 ? `-${copy}` : ""}.${extension}`);
      const existing = await identity(path);
      if (!existing || !protectedFiles.has(existing)) return path;
    }
  }

  return async ({ name, format, pixels: { data, width, height }, drawOn }) => {
    const canvas = createCanvas(width, height);
    canvas.getContext("2d").putImageData(new ImageData(data, width, height), 0, 0);
    drawOn?.(canvas);
    const path = await freePath(name, format);
    await writeFile(
      path,
      await (format === "jpg" ? canvas.encode("jpeg", JPEG_QUALITY) : canvas.encode("png")),
    );
    protectedFiles.add(await identity(path));
    return path;
  };
}
