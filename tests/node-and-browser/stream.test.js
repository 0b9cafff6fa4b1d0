import { Detector, loadImage } from "saccade-vision";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { defaultModel, placement, samplePicture } from "../support/env.js";

let detector;
let picture;

beforeAll(async () => {
  detector = await Detector.create(defaultModel, { ...placement, threads: 1 });
  picture = await loadImage(samplePicture, placement);
});
afterAll(() => detector.dispose());

/** The sample, moved right by some pixels. */
function shifted(by, timestamp) {
  const data = new Uint8ClampedArray(picture.data.length);
  data.set(picture.data.subarray(0, data.length - by * 4), by * 4);
  return { ...picture, data, timestamp };
}

const moving = (length) => Array.from({ length }, (_, index) => shifted(index * 2, index * 40));
const blank = { data: new Uint8Array(64 * 64 * 3), width: 64, height: 64 };
const boxesOf = (result) => [...result.boxes.xyxy];

async function* from(images) {
  yield* images;
}

async function collect(stream) {
  const results = [];
  for await (const result of stream) results.push(result);
  return results;
}

/** Gives some pictures, then waits for ever, as a paused camera does. */
function stalling(images) {
  const source = {
    [Symbol.asyncIterator]: () => source,
    next: () => (images.length > 0 ? Promise.resolve({ value: images.shift() }) : new Promise(() => {})),
    return: vi.fn(),
  };
  return source;
}

test.for([1, 2])(
  "every image of an iterable gives its own result, in order, with %i workers",
  async (workers) => {
    const images = moving(10);
    const results = await collect(detector.stream(from(images), { workers, keepFrame: true }));
    expect(results.map(boxesOf)).toEqual((await detector.predict(images)).map(boxesOf));
    expect(results.map(({ timestamp }) => timestamp)).toEqual(images.map(({ timestamp }) => timestamp));
    expect(results.every(({ frame }, index) => frame === images[index])).toBe(true);
  },
);

test("an image is asked for only when its result is", async () => {
  const images = [picture, picture, picture];
  const source = stalling(images);
  for await (const result of detector.stream(source)) {
    await detector.predict(picture);
    expect(result.frame).toBeUndefined();
    expect(images).toHaveLength(2);
    break;
  }
  expect(source.return).toHaveBeenCalledOnce();
});

test("tracked objects keep their ids, and only those above the threshold are reported", async () => {
  const images = moving(5);
  const results = await collect(detector.stream(from(images), { track: true, confThreshold: 0.5 }));
  const plain = await detector.predict(images, { confThreshold: 0.5 });
  expect(results.map(boxesOf)).toEqual(plain.map(boxesOf));
  const [first, last] = [results[0], results.at(-1)];
  expect(new Set(first.detections.map(({ trackId }) => trackId)).size).toBe(first.length);
  const best = first.detections[0];
  expect(last.detections.find(({ trackId }) => trackId === best.trackId).bbox.x1).toBeCloseTo(
    best.bbox.x1 + 8,
    -1,
  );
});

test("update() changes the next frame, and a bad one changes nothing", async () => {
  const stream = detector.stream(from([picture, picture, picture]));
  const changes = [{ maxDetections: 1 }, { track: true }, {}];
  const results = [];
  for await (const result of stream) {
    results.push(result);
    expect(() => stream.update({ confThreshold: 7 })).toThrow(/confThreshold/);
    stream.update(changes.shift());
  }
  expect(results[0].length).toBeGreaterThan(1);
  expect(results.slice(1).map((result) => result.detections.map(({ trackId }) => trackId))).toEqual([
    [undefined],
    [1],
  ]);
});

test("maxFps spaces the frames", async () => {
  const results = await collect(detector.stream(from([blank, blank, blank]), { maxFps: 2 }));
  expect(results[2].timestamp - results[0].timestamp).toBeGreaterThanOrEqual(999);
});

test.for(["abort", "dispose", "return"])("%s ends a loop that waits for a frame", async (way) => {
  const task = await Detector.create(defaultModel, { ...placement, threads: 1 });
  const controller = new AbortController();
  const source = stalling([picture]);
  const iterator = task.stream(source, { signal: controller.signal })[Symbol.asyncIterator]();
  expect((await iterator.next()).value.length).toBeGreaterThan(0);
  const waiting = iterator.next();
  await { abort: () => controller.abort(), dispose: () => task.dispose(), return: () => iterator.return() }[
    way
  ]();
  expect((await waiting).done).toBe(true);
  expect(source.return).toHaveBeenCalledOnce();
  await task.dispose();
});

test("a signal that has already aborted gives nothing", async () => {
  expect(await collect(detector.stream(from([picture]), { signal: AbortSignal.abort() }))).toEqual([]);
});

test("failures reach the loop after the results before them, and the task works on", async () => {
  async function* broken() {
    yield picture;
    throw new Error("unplugged");
  }
  const iterator = detector.stream(broken(), { workers: 2 })[Symbol.asyncIterator]();
  expect((await iterator.next()).value.length).toBeGreaterThan(0);
  await expect(iterator.next()).rejects.toThrow("unplugged");
  await expect(collect(detector.stream(from([new Uint8Array(9)])))).rejects.toMatchObject({
    name: "ImageLoadError",
  });
  const empty = detector.stream(from([blank]), { raiseOnEmpty: true, track: true });
  await expect(collect(empty)).rejects.toMatchObject({ code: "no-detections" });
  expect(await collect(detector.stream(from([picture])))).toHaveLength(1);
});

test.for([[{ maxFps: 0 }], [{ workers: 0 }], [{}, "clip.mp4"]])(
  "%j is refused at the call",
  ([options, source = from([])]) => {
    expect(() => detector.stream(source, options)).toThrow(
      expect.objectContaining({ code: "invalid-option" }),
    );
  },
);
