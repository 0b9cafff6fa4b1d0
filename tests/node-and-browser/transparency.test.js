import { cropImage, Detector, Lfm2VlProcessor, loadImage, Restorer } from "saccade-vision";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { doublingRestorer } from "../support/doubling-restorer.js";
import { defaultModel, placement, samplePicture } from "../support/env.js";
import { expectSampleObjects } from "../support/sample.js";
import {
  asInk,
  largestDifference,
  onWhite,
  painted,
  pngOf,
  SWATCH,
  withoutAlpha,
} from "../support/transparency.js";

const ignoring = { ...placement, alpha: "ignore" };

test("pixels and their file are blended onto white, unless alpha is to be ignored", async () => {
  for (const source of [SWATCH, await pngOf(SWATCH)]) {
    expect(largestDifference((await loadImage(source, placement)).data, onWhite(SWATCH))).toBe(0);
    expect(largestDifference((await loadImage(source, ignoring)).data, withoutAlpha(SWATCH))).toBe(0);
  }
  const corner = { x1: 0, y1: 0, x2: 1, y2: 1 };
  expect([...(await cropImage(SWATCH, corner, placement)).data]).toEqual([255, 255, 255, 255]);
  expect([...(await cropImage(SWATCH, corner, ignoring)).data]).toEqual([0, 255, 0, 255]);
});

test("a fourth byte that is 0 throughout is padding in raw pixels, and transparency in a file", async () => {
  const padded = painted(67, 3, (x, y) => [x, y, 9, 0]);
  expect((await loadImage(padded, placement)).data).toEqual(withoutAlpha(padded));
  expect((await loadImage(await pngOf(padded), placement)).data).toEqual(onWhite(padded));
});

test("black ink is found by predict and by a stream, whose alpha can be set at each level", async () => {
  const ink = asInk(await loadImage(samplePicture, placement));
  const detector = await Detector.create(defaultModel, ignoring);
  onTestFinished(() => detector.dispose());
  expect((await detector.predict(ink))[0]).toHaveLength(0);
  expectSampleObjects((await detector.predict(ink, { alpha: "white" }))[0].detections);

  const stream = detector.stream(
    (async function* () {
      yield* [ink, ink];
    })(),
    { alpha: "white" },
  );
  const found = [];
  for await (const result of stream) {
    found.push(result.detections);
    stream.update({ alpha: "ignore" });
  }
  expectSampleObjects(found[0]);
  expect(found[1]).toEqual([]);
});

test("the LFM2-VL processor drops alpha, as Transformers does", async () => {
  const processor = await Lfm2VlProcessor.create({}, placement);
  onTestFinished(() => processor.dispose());
  const [view] = await processor.views(await pngOf(SWATCH));
  expect(largestDifference(view.data, withoutAlpha(SWATCH))).toBe(0);
});

describe("a restorer", async () => {
  const restorer = await Restorer.create(doublingRestorer(), placement);
  afterAll(() => restorer.dispose());

  // Red that fades in from the left, where green is hidden. Bicubic enlarging keeps a ramp straight.
  const logo = painted(40, 20, (x) => (x <= 8 ? [0, 255, 0, 0] : [200, 0, 0, (x - 8) * 8]));

  test("enlarges the alpha, and gives the edges neither white nor a hidden colour", async () => {
    for (const source of [logo, await pngOf(logo)]) {
      const [{ image }] = await restorer.predict(source);
      const expected = painted(80, 40, (x) => [200, 0, 0, Math.min(4 * x - 66, 248)]);
      expect(withoutAlpha(image)).toEqual(withoutAlpha(expected));
      expect(largestDifference(image.data, expected.data)).toBeLessThanOrEqual(2);
    }
  });

  test("gives an opaque picture where alpha is ignored, or is padding", async () => {
    const [ignored] = await restorer.predict(logo, { alpha: "ignore" });
    expect(ignored.image).toEqual(painted(80, 40, (x) => (x < 18 ? [0, 255, 0, 255] : [200, 0, 0, 255])));
    const [padded] = await restorer.predict(painted(3, 2, () => [1, 2, 3, 0]));
    expect(padded.image).toEqual(painted(6, 4, () => [1, 2, 3, 255]));
  });
});
