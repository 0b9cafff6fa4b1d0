import { loadImage } from "saccade-vision";
import { expect, test } from "vitest";
import { dataFile, inBrowser, readBytes, readJson, referenceFile } from "../support/env.js";
import { largestDifference } from "../support/transparency.js";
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

async function expectPixels(source, { name, width, height, digests }, alphas = ["ignore", "white"]) {
  for (const alpha of alphas) {
    const image = await loadImage(source, { alpha });
    expect([image.width, image.height]).toEqual([width, height]);
    if (name.endsWith(".avif")) {
      const pixels = await readBytes(referenceFile(`pixels/${name.split("/").pop()}.${alpha}.rgba`));
      expect(largestDifference(image.data, pixels), alpha).toBeLessThanOrEqual(2);
    } else expect(await digest(image.data), alpha).toBe(digests[alpha]);
  }
}

test.for(cases)(
  "$name decodes to OpenCV's pixels and their blend onto white, or is refused",
  async (item) => {
    const image = await loadImage(item.file).catch((error) => error);
    if (item.name in OPTIONAL && (!inBrowser || image instanceof Error)) {
      expect(image).toMatchObject({ name: "ImageLoadError", code: "image-format-unsupported" });
      expect(image.message).toContain(OPTIONAL[item.name]);
    } else if (item.name.startsWith("files/bad-")) {
      expect(item.digests).toBeUndefined();
      expect(image.code).toMatch(/^image-(corrupt|truncated)$/);
    } else await expectPixels(item.file, item);
  },
);

const shown = cases.filter(({ name }) =>
  /^files\/(alpha(?!-turned\.webp)|RGBA\.|profile\.|turned-6\.png)/.test(name),
);

test.runIf(inBrowser).for(shown)("an img of $name, and a bitmap, give the same pixels", async (item) => {
  const image = Object.assign(new Image(), { src: item.file });
  // Only a canvas turns an img, and it loses the colours of transparent pixels.
  const alphas = item.name.endsWith("alpha-turned.png") ? ["white"] : undefined;
  await expectPixels(image, item, alphas);
  const bitmap = await createImageBitmap(image, { premultiplyAlpha: "none", colorSpaceConversion: "none" });
  await expectPixels(bitmap, item, alphas);
});
