import { ImageLoadError, Lfm2VlProcessor, loadImage, ModelLoadError } from "saccade-vision";
import { afterAll, describe, expect, test } from "vitest";
import { placement, samplePicture } from "../support/env.js";
import { largestDifference, onWhite, SWATCH } from "../support/transparency.js";

const create = (config) => Lfm2VlProcessor.create(config, placement);
const processor = await create();
afterAll(() => processor.dispose());

const grey = (width, height, value = 255) => ({
  data: new Uint8Array(width * height * 3).fill(value),
  width,
  height,
});

describe("layout", () => {
  test.for([
    [400, 600, 1, 1, 384, 608, 230],
    [504, 1120, 1, 2, 320, 736, 747],
    [720, 1600, 2, 4, 320, 736, 2289],
    [1000, 1200, 3, 3, 448, 544, 2554],
    [720, 720, 1, 1, 512, 512, 258],
    [736, 736, 2, 2, 512, 512, 1287],
    [20000, 20, 10, 1, 16160, 32, 3078],
  ])("of %ix%i", ([w, h, columns, rows, width, height, tokens]) => {
    expect(processor.layout(w, h)).toEqual({ columns, rows, preview: { width, height }, tokens });
  });

  test("answers for the largest whole numbers, and refuses what is no size", () => {
    expect(processor.layout(Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER).columns).toBe(3);
    for (const width of [0, -1, 1.5, Number.NaN, "640", undefined]) {
      expect(() => processor.layout(width, 480)).toThrow(/whole numbers/);
    }
  });
});

describe("process", () => {
  test("pads each view with zeros, and marks its real patches", async () => {
    const { pixelValues, pixelAttentionMask, spatialShapes, layouts } = await processor.process([
      grey(400, 600),
      grey(504, 1120, 0),
    ]);
    expect(pixelValues.dims).toEqual([4, 1024, 768]);
    expect(spatialShapes).toEqual({
      data: BigInt64Array.of(38n, 24n, 32n, 32n, 32n, 32n, 46n, 20n),
      dims: [4, 2],
    });
    expect(layouts).toEqual([processor.layout(400, 600), processor.layout(504, 1120)]);
    const real = 38 * 24;
    expect([...pixelAttentionMask.data.subarray(real - 1, real + 1)]).toEqual([1n, 0n]);
    expect([...pixelValues.data.subarray(real * 768 - 1, real * 768 + 1)]).toEqual([1, 0]);
    expect(pixelValues.data[1024 * 768]).toBe(-1);
  });

  test("reads a file as it reads its pixels, and `views` shows the same values", async () => {
    const [fromFile, fromPixels, views] = await Promise.all([
      processor.process(samplePicture),
      processor.process(await loadImage(samplePicture, placement)),
      processor.views(samplePicture),
    ]);
    const values = fromFile.pixelValues.data;
    expect(values.every((value, index) => value === fromPixels.pixelValues.data[index])).toBe(true);
    expect(views.length).toBe(fromFile.pixelValues.dims[0]);
    expect(views.at(-1)).toMatchObject(fromFile.layouts[0].preview);
    const firstLine = views[0].data.subarray(0, 64).filter((_, index) => index % 4 < 3);
    expect(values.subarray(0, 48)).toEqual(Float32Array.from(firstLine, (byte) => (byte - 127.5) / 127.5));
  });

  test("takes the pixels as they are at the call, and its results own their data", async () => {
    const image = grey(64, 64);
    const first = await processor.process(image);
    const pending = processor.process(image);
    image.data.fill(0);
    const [second, third] = await Promise.all([pending, processor.process(image)]);
    expect([first, second, third].map((inputs) => inputs.pixelValues.data[0])).toEqual([1, 1, -1]);
  });

  test("refuses a view over the patch budget, an empty picture and no picture, and works on", async () => {
    const overBudget = await processor.process(grey(1025, 1)).catch((error) => error);
    expect(overBudget).toBeInstanceOf(ImageLoadError);
    expect(overBudget).toMatchObject({
      code: "image-over-patch-budget",
      message: expect.stringMatching(/1025x1.*1024/),
    });
    await expect(processor.process(grey(0, 5))).rejects.toThrow(/0x5/);
    await expect(processor.process([])).rejects.toThrow(/at least one/);
    expect((await processor.process(grey(1024, 1))).spatialShapes.data).toEqual(BigInt64Array.of(2n, 512n));
  });

  test("can be aborted, and rejects after dispose", async () => {
    const other = await create();
    await expect(other.process(grey(8, 8), { signal: AbortSignal.abort() })).rejects.toMatchObject({
      name: "AbortError",
    });
    await other.dispose();
    await expect(other.process(grey(8, 8))).rejects.toMatchObject({ code: "disposed" });
  });
});

describe("expandPrompt", () => {
  test("writes each picture's tokens in its place", () => {
    const images = (count) => "<image>".repeat(count);
    expect(
      processor.expandPrompt("a<image>b<image>$&", [processor.layout(64, 169), processor.layout(504, 1120)]),
    ).toBe(
      `a<|image_start|>${images(65)}<|image_end|>b<|image_start|><|img_row_1_col_1|>${images(256)}` +
        `<|img_row_2_col_1|>${images(256)}<|img_thumbnail|>${images(230)}<|image_end|>$&`,
    );
    expect(processor.expandPrompt("no picture", [])).toBe("no picture");
  });

  test("refuses the wrong number of pictures, and what is no layout", () => {
    const layout = processor.layout(64, 64);
    expect(() => processor.expandPrompt("<image><image>", [layout])).toThrow(/2 <image> token.* 1 image/);
    expect(() => processor.expandPrompt("none", layout)).toThrow(/0 <image> token.* 1 image/);
    expect(() => processor.expandPrompt("<image>", [{ width: 64, height: 64 }])).toThrow(/layouts/);
    expect(() => processor.expandPrompt("<image>", processor.layout(2 ** 52, 1))).toThrow(/tokens/);
  });
});

describe("config", () => {
  const flat = { image_processor_type: "Lfm2VlImageProcessorFast", resample: 3, max_tiles: 6, device: null };

  test("reads the same flat, nested, from a proxy, and with a byte-order mark and CRLF", async () => {
    const { settings } = await create(flat);
    expect(settings).toMatchObject({ resample: 3, max_tiles: 6, tile_size: 512 });
    const nested = { image_processor: flat, processor_class: "Lfm2VlProcessor" };
    const saved = `\ufeff${JSON.stringify(nested, null, 2).replaceAll("\n", "\r\n")}\r\n\r\n`;
    for (const config of [nested, new Proxy(flat, {}), new Blob([saved])]) {
      expect((await create(config)).settings).toEqual(settings);
    }
  });

  test.for([
    [{ resample: 1 }, /`resample` is 1/],
    [{ do_pad: false }, /`do_pad`/],
    [{ maxTiles: 4 }, /"maxTiles"/],
    [{ tile_size: 500 }, /`tile_size`/],
    [{ min_tiles: 11 }, /`min_tiles`/],
    [{ max_tiles: "6" }, /`max_tiles`/],
    [{ image_std: [1, 0, 1] }, /`image_std`/],
    [{ image_processor_type: "Siglip2ImageProcessor" }, /Siglip2/],
    [{ processor_class: "Lfm2VlProcessor", use_image_special_tokens: true }, /preprocessor_config\.json/],
    [new Blob(["<!doctype html>"]), /HTML/],
    [new Blob(["[1]"]), /object of settings/],
    [new Blob([]), /not JSON/],
  ])("refuses %j", async ([config, message]) => {
    const error = await create(config).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ModelLoadError);
    expect(error.message).toMatch(message);
  });
});

test("a bad picture among several is named by its index", async () => {
  for (const bad of [5, Uint8Array.of(1, 2, 3)])
    await expect(processor.process([grey(64, 64), bad])).rejects.toThrow(/^Image at index 1: /);
});

test("a transparent picture is blended onto white on request", async () => {
  const [view] = await processor.views(SWATCH, { alpha: "white" });
  expect(largestDifference(view.data, onWhite(SWATCH))).toBe(0);
});
