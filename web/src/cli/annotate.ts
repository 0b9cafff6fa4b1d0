import { parse } from "node:path";
import { draw } from "../draw/index.js";
import type { Result, RgbaPixels } from "../index.js";
import type { PictureToWrite } from "./output-files.js";

/** A picture with its result drawn on it, named after its file. */
export function annotated(file: string, pixels: RgbaPixels, result: Result): PictureToWrite {
  const { name: stem, ext } = parse(/^https?:/i.test(file) ? new URL(file).pathname : file);
  const name = stem.slice(0, 200) || "picture";
  if (result.task === "restore") return { name, format: "png", pixels: result.image };
  return {
    name,
    format: /^\.jpe?g$/i.test(ext) ? "jpg" : "png",
    pixels,
    drawOn: (canvas) => draw(canvas, result),
  };
}
