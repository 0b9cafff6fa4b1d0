import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadImage } from "saccade-vision";
import { afterAll, expect, test } from "vitest";
import {
  bmp,
  gif,
  heifHeader,
  jpeg,
  jpegXlHeader,
  png,
  tiffHeader,
  webpHeader,
} from "../support/blank-files.js";
import { runCapped } from "../support/capped.js";
import { defaultModel, samplePicture } from "../support/env.js";
import { rejection } from "../support/sample.js";

const folder = mkdtempSync(join(tmpdir(), "saccade-limits-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** What one detector makes of each file in turn: its size or its error. The sample picture must work after them. */
async function outcomesOf(files, caps) {
  const paths = files.map((_, index) => join(folder, String(index)));
  for (const [index, file] of files.entries()) writeFileSync(paths[index], file);
  const { value, error } = await runCapped(
    async ({ Detector }, { model, paths }) => {
      const detector = await Detector.create(model, { threads: 1 });
      const outcomes = [];
      for (const path of paths) {
        outcomes.push(
          await detector.predict(path).then(
            ([{ origShape }]) => `${origShape[1]}x${origShape[0]}`,
            ({ code, message }) => `${code}:${message.replace(`${path}:`, "")}`,
          ),
        );
      }
      return outcomes;
    },
    { model: defaultModel, paths: [...paths, samplePicture] },
    caps,
  );
  expect(error).toBeUndefined();
  expect(value.pop()).toBe("1280x720");
  return value;
}

const LITTLE = { megabytes: 400, seconds: 5 };
const TOO_LARGE =
  "image-too-large: The image is 15001x10000, past the limit of 150 megapixels. Scale it down first.";
const TOO_LONG =
  "image-too-large: The image is 1000001x1, past the limit of 1000000 pixels to a side. Crop it first.";

test("every format is refused past the limit, from its header", async () => {
  const size = [15001, 10000];
  const files = [jpeg, png, gif, bmp, webpHeader, tiffHeader, jpegXlHeader].map((make) => make(...size));
  files.push(heifHeader(...size, "avif"), heifHeader(...size, "heic"), webpHeader(...size, 16));
  expect(await outcomesOf([...files, png(1_000_001, 1)], LITTLE)).toEqual([
    ...files.map(() => TOO_LARGE),
    TOO_LONG,
  ]);
});

test.each([
  [15001, 10000, TOO_LARGE],
  [1_000_001, 1, TOO_LONG],
])("%ix%i pixels are refused in the same words", async (width, height, expected) => {
  const error = await rejection(loadImage({ data: new Uint8Array(width * height * 3), width, height }));
  expect(`${error.code}: ${error.message}`).toBe(expected);
});

test("small files cannot cost much", async () => {
  const files = [
    png(16, 16, { rowBytes: 2 ** 33 }),
    gif(16, 16, 1_000_000),
    jpeg(15000, 10000, { planes: 4, hasData: false }),
    jpeg(4000, 3000, { refinements: 5000 }),
    webpHeader(8000, 8000, 16),
  ];
  expect(await outcomesOf(files, LITTLE)).toEqual([
    "16x16",
    "16x16",
    expect.stringMatching(/^image-truncated/),
    expect.stringMatching(/^image-corrupt.*too many scans/),
    expect.stringMatching(/^image-corrupt.*sizes disagree/),
  ]);
});

test("the costliest kinds of file pass at the limit, one after another", async () => {
  const size = [15000, 10000];
  const files = [png(...size, { depth: 16 }), gif(...size), bmp(...size), jpeg(...size, { planes: 4 })];
  expect(await outcomesOf(files, { megabytes: 2400, seconds: 60 })).toEqual(files.map(() => "15000x10000"));
});

test("the longest sides are resized, or get a named error", async () => {
  const { value, error } = await runCapped(
    async ({ Detector, Lfm2VlProcessor }, model) => {
      const outcomes = [];
      const detector = await Detector.create(model, { threads: 1 });
      const processor = await Lfm2VlProcessor.create();
      for (const [width, height] of [
        [1e6, 2],
        [2, 1e6],
      ]) {
        const pixels = { data: new Uint8Array(width * height * 3), width, height };
        outcomes.push((await detector.predict(pixels))[0].origShape);
        outcomes.push(await processor.process(pixels).catch(({ code }) => code));
      }
      return outcomes;
    },
    defaultModel,
    LITTLE,
  );
  expect(error).toBeUndefined();
  expect(value).toEqual([[2, 1e6], "image-over-patch-budget", [1e6, 2], "image-over-patch-budget"]);
});
