// The pictures of the interfaces section, made once from the shared photos.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createCanvas, loadImage } from "@napi-rs/canvas";
import { root } from "../../scripts/toolchain/shell.mjs";
import { seeded } from "../../tests/support/seeded-models.js";

export const PICTURES = { thumbnail: [160, 120], "1080p": [1920, 1080], "48MP": [8000, 6000] };

const BUSY = [
  "coco_000000001000_tennis_group.jpg",
  "coco_000000007281_horses_beach.jpg",
  "coco_000000001000_tennis_group.jpg",
  "darknet_horses.jpg",
  "coco_000000007574_kitchen.jpg",
];
// The photos of each mosaic, and how many lie along each side at a given width.
const MOSAICS = {
  empty: { photos: [], across: () => 0 },
  crowd: { photos: BUSY, across: () => 3 },
  teams: { photos: BUSY.slice(0, 1), across: () => 2 },
  harbour: { photos: ["boats.jpg"], across: () => 1 },
  swarm: { photos: BUSY, across: (width) => Math.max(3, Math.round(width / 600)) },
};

/** A sensor's noise, without which an enlarged photo would be a far smaller file than a camera's. */
function grain() {
  const context = createCanvas(250, 250).getContext("2d");
  const pixels = context.createImageData(250, 250);
  const random = seeded();
  for (let at = 0; at < pixels.data.length; at += 4)
    pixels.data.fill(255 * random(), at, at + 3)[at + 3] = 12;
  context.putImageData(pixels, 0, 0);
  return context.canvas;
}

async function paint(data, { photos, across }, [width, height]) {
  const context = createCanvas(width, height).getContext("2d");
  context.fillStyle = "#8a9bab";
  context.fillRect(0, 0, width, height);
  const images = await Promise.all(photos.map((photo) => loadImage(join(data, "images", photo))));
  const count = across(width);
  const [cellWidth, cellHeight] = [width / count, height / count];
  for (let cell = 0; cell < count * count; cell++) {
    const [x, y] = [(cell % count) * cellWidth, Math.floor(cell / count) * cellHeight];
    context.drawImage(images[cell % images.length], x, y, cellWidth, cellHeight);
  }
  context.fillStyle = context.createPattern(grain(), "repeat");
  context.fillRect(0, 0, width, height);
  return context.canvas.encode("jpeg", 92);
}

/** Writes a file under .cache/ unless it is there. Resolves to its path within the project. */
export async function cached(name, make) {
  const path = join(".cache/interfaces", name);
  if (!existsSync(join(root, path))) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), await make());
  }
  return path;
}

export const sceneFile = (data, mosaic, picture) =>
  cached(`${mosaic}-${picture}.jpg`, () => paint(data, MOSAICS[mosaic], PICTURES[picture]));
