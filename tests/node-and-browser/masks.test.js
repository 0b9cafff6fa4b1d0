import { Segmenter } from "saccade-vision";
import { expect, test } from "vitest";
import { placement } from "../support/env.js";
import { crowdedModel } from "../support/seeded-models.js";

async function segment(width, height, objects) {
  const segmenter = await Segmenter.create(crowdedModel({ task: "segment", objects, size: 400 }), placement);
  const [result] = await segmenter.predict({ data: new Uint8Array(width * height * 3), width, height });
  await segmenter.dispose();
  return result;
}

test("a mask's data, runs, count, outlines and contains() tell of the same pixels", async () => {
  const result = await segment(90, 70, 6);
  expect(result.length).toBe(6);
  for (const { mask } of result) {
    const { x, y, width, height, data, polygons } = mask;
    const at = (column, row) => (column >= 0 && column < width && data[row * width + column]) || 0;
    const [asked, stored] = [[], []];
    for (let row = -1; row <= height; row++) {
      for (let column = -1; column <= width; column++) {
        asked.push(Number(mask.contains(x + column + 0.5, y + row + 0.5)));
        stored.push(at(column, row));
      }
    }
    expect(asked).toEqual(stored);
    expect(mask.pixelCount).toBe(data.reduce((sum, pixel) => sum + pixel));
    expect(mask.pixelCount).toBeLessThan(width * height);
    expect(polygons.length).toBeGreaterThan(0);
    expect(polygons.flat().every(([column, row]) => at(column - x, row - y))).toBe(true);
    expect(mask.contains(Number.NaN, Number.NaN)).toBe(false);
  }
});

test("a mask's data and polygons are made once, and survive copying", async () => {
  const [{ mask }] = await segment(90, 70, 1);
  for (const copy of [structuredClone(mask), { ...mask }]) {
    expect([copy.data, copy.polygons]).toEqual([mask.data, mask.polygons]);
  }
  const [first, second] = [mask.data, mask.data];
  expect(first).toBe(second);
});

test("300 large masks of a 48-megapixel picture fit in memory", async () => {
  const result = await segment(8000, 6000, 300);
  expect(result.length).toBeGreaterThan(280);
  const bytesAsPixels = result.detections.reduce((sum, { mask }) => sum + mask.width * mask.height, 0);
  expect(bytesAsPixels).toBeGreaterThan(2 ** 31);
}, 60_000);
