// Many calls at once, and many pictures in one.
import { Detector, loadImage } from "saccade-vision";
import { afterAll, beforeAll, expect, test } from "vitest";
import { placement, projectFile, samplePicture } from "../support/env.js";
import { rejection } from "../support/sample.js";
import { TINY_PICTURE, tinyDetector } from "../support/tiny-models.js";

let detector;
beforeAll(async () => {
  detector = await Detector.create(tinyDetector(), placement);
});
afterAll(() => detector.dispose());

const large = { data: new Uint8Array(8192 * 8192 * 3), width: 8192, height: 8192 };

test("calls past the limit on waiting pixels are refused before the others have run, and later ones work", async () => {
  const outcomes = [];
  const calls = Array.from({ length: 200 }, (_, index) =>
    (index === 199 ? loadImage(large, placement) : detector.predict(large)).then(
      () => outcomes.push("done"),
      (error) => outcomes.push(error.message.includes("1 GiB") && error.code),
    ),
  );
  await Promise.all(calls);
  expect(outcomes).toEqual([...Array(195).fill("queue-full"), ...Array(5).fill("done")]);
  expect(await detector.predict(large)).toHaveLength(1);
});

test("so is one call with too many pixels", async () => {
  expect((await rejection(detector.predict(Array(6).fill(large)))).code).toBe("queue-full");
});

test("any number of calls may wait with a URL or a path, and be aborted meanwhile", async () => {
  const stop = new AbortController();
  const calls = Array.from({ length: 60 }, (_, index) =>
    detector.predict(samplePicture, { signal: index % 2 ? stop.signal : undefined }).then(
      ([result]) => result.length,
      (reason) => reason,
    ),
  );
  stop.abort("stopped");
  expect(await Promise.all(calls)).toEqual(calls.map((_, index) => (index % 2 ? "stopped" : 1)));
});

test.each([
  ["no image", 5, "image-invalid"],
  ["too few pixels", { ...TINY_PICTURE, width: 33 }, "image-invalid"],
  ["damaged", Uint8Array.of(255, 216, 255, 224, 0), "image-truncated"],
  ["missing", projectFile("absent.jpg"), "image-not-found"],
])("a picture in an array that is %s is named by its index", async (_, bad, code) => {
  expect(await rejection(detector.predict([TINY_PICTURE, TINY_PICTURE, bad, TINY_PICTURE]))).toMatchObject({
    name: "ImageLoadError",
    code,
    message: expect.stringMatching(/^Image at index 2: /),
  });
});
