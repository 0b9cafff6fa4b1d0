import { Detector, loadImage } from "saccade-vision";
import { afterAll, expect, test } from "vitest";
import {
  dataFile,
  defaultModel,
  hasData,
  inBrowser,
  placement,
  readBytes,
  samplePicture,
} from "../support/env.js";
import { expectSampleObjects, findings, rejection } from "../support/sample.js";

const detector = await Detector.create(defaultModel, placement);
afterAll(() => detector.dispose());

const jpeg = await readBytes(samplePicture);
const latin1 = (text) => Uint8Array.from(text, (character) => character.charCodeAt(0));

/** The sample picture with an EXIF orientation, whose pixels are stored as they were. */
function withOrientation(orientation) {
  const exif = latin1("\xff\xe1\0\x1eExif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0");
  return new Blob([jpeg.subarray(0, 2), exif, new Uint8Array([orientation, 0, 0]), jpeg.subarray(2)], {
    type: "image/jpeg",
  });
}

test.each([1, 2, 3, 4, 5, 6, 7, 8])(
  "EXIF orientation %i gives the upright picture's size and boxes",
  async (turn) => {
    const stored = await loadImage(jpeg, placement);
    const [width, height] = turn < 5 ? [1280, 720] : [720, 1280];
    const from = new Uint32Array(stored.data.buffer);
    const upright = from.map((_, index) => {
      const position = [index % width, Math.floor(index / width)];
      const [x, y] = turn < 5 ? position : position.reverse();
      return from[
        ([3, 4, 6, 7].includes(turn) ? 719 - y : y) * 1280 + ([2, 3, 7, 8].includes(turn) ? 1279 - x : x)
      ];
    });
    const [expected] = await detector.predict({ data: new Uint8Array(upright.buffer), width, height });
    expect(expected.length).toBeGreaterThan(0);

    const file = withOrientation(turn);
    const sources = [file, await file.arrayBuffer()];
    if (inBrowser)
      sources.push(
        Object.assign(new Image(), { src: URL.createObjectURL(file) }),
        await createImageBitmap(file),
      );
    for (const result of await detector.predict(sources)) {
      expect(result.origShape).toEqual([height, width]);
      expect(findings(result)).toEqual(findings(expected));
    }
  },
);

test("a JPEG that is cut before or inside its scan is refused after a good one", async () => {
  const scan = jpeg.findIndex((byte, index) => byte === 0xff && jpeg[index + 1] === 0xda);
  for (const length of [scan - 20, scan, scan + 14, jpeg.length - 200]) {
    for (const end of [[], [0xff, 0xd9]]) {
      expectSampleObjects((await detector.predict(jpeg))[0].detections);
      const error = await rejection(
        detector.predict(new Blob([jpeg.subarray(0, length), new Uint8Array(end)])),
      );
      expect(error).toMatchObject({ name: "ImageLoadError", code: "image-truncated" });
    }
  }
});

test.each([
  ["HEIC", "\0\0\0\x10ftypheic\0\0\0\0"],
  ["AVIF", "\0\0\0\x10ftypavif\0\0\0\0"],
  ["TIFF", "II*\0"],
])("a file of %s that nothing here decodes is named", async (format, start) => {
  const error = await rejection(detector.predict(latin1(start)));
  expect(error).toMatchObject({ name: "ImageLoadError", code: "image-format-unsupported" });
  expect(error.message).toContain(format);
});

test.skipIf(!hasData)("a WebP that is cut or damaged is called so", async () => {
  const file = await readBytes(dataFile("formats/webp/lossless_simple.webp"));
  expect((await rejection(detector.predict(file.subarray(0, 2000)))).code).toBe("image-truncated");
  expect((await rejection(detector.predict(file.fill(0xff, 25)))).code).toBe("image-corrupt");
});

test.skipIf(inBrowser)(
  "Buffers that are slices of Node's pool, and arrays of another realm, are read rightly",
  async () => {
    const { runInNewContext } = process.getBuiltinModule("vm");
    const pooled = [Buffer.from([9, 9, 9]), Buffer.from([1, 2, 3])][1];
    expect(pooled.byteOffset).toBeGreaterThan(0);
    for (const data of [pooled, runInNewContext("new Uint8Array([1, 2, 3])")])
      expect([...(await loadImage({ data, width: 1, height: 1 })).data]).toEqual([1, 2, 3, 255]);
    const foreign = runInNewContext("new Uint8Array(jpeg)", { jpeg });
    for (const result of await detector.predict([foreign, foreign.buffer]))
      expectSampleObjects(result.detections);
  },
);
