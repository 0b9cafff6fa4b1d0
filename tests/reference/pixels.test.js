import { loadImage } from "saccade-vision";
import { expect, test } from "vitest";
import { dataFile, inBrowser, readBytes, readJson, referenceFile } from "../support/env.js";
import { digest } from "./noise.js";

const { made, shared } = await readJson(referenceFile("pixels/cases.json"));
const cases = [
  ...made.map((item) => ({ ...item, file: referenceFile(`pixels/${item.name}`) })),
  ...shared.map((item) => ({ ...item, file: dataFile(item.name) })),
];

// Only a browser may have a decoder for these.
const OPTIONAL = {
  "formats/jpeg/testimgari.jpg": "arithmetic",
  "formats/jpeg/testorig12.jpg": "12-bit",
  "files/plain.tiff": "TIFF",
  ...(inBrowser ? {} : { "files/alpha.avif": "AVIF" }),
};

async function expectPixels(image, { name, width, height, digest: expected }) {
  expect([image.width, image.height]).toEqual([width, height]);
  if (!name.endsWith(".avif")) return expect(await digest(image.data)).toBe(expected);
  const pixels = await readBytes(referenceFile(`pixels/${name.split("/").pop()}.rgba`));
  const worst = pixels.reduce((most, byte, index) => Math.max(most, Math.abs(byte - image.data[index])), 0);
  expect(worst).toBeLessThanOrEqual(2);
}

test.for(cases)("$name decodes to OpenCV's pixels, or is refused", async (item) => {
  const image = await loadImage(item.file).catch((error) => error);
  if (item.name in OPTIONAL && (!inBrowser || image instanceof Error)) {
    expect(image).toMatchObject({ name: "ImageLoadError", code: "image-format-unsupported" });
    expect(image.message).toContain(OPTIONAL[item.name]);
  } else if (item.name.startsWith("files/bad-")) {
    expect(item.digest).toBeUndefined();
    expect(image.code).toMatch(/^image-(corrupt|truncated)$/);
  } else {
    if (image instanceof Error) throw image;
    await expectPixels(image, item);
  }
});

const shown = cases.filter(({ name }) =>
  /^files\/(alpha(-lossless|-lossy)?\.|profile\.|turned-6\.png)/.test(name),
);

test.runIf(inBrowser).for(shown)("an img of $name, and a bitmap, give the same pixels", async (item) => {
  const image = Object.assign(new Image(), { src: item.file });
  await expectPixels(await loadImage(image), item);
  const bitmap = await createImageBitmap(image, { premultiplyAlpha: "none", colorSpaceConversion: "none" });
  await expectPixels(await loadImage(bitmap), item);
});
