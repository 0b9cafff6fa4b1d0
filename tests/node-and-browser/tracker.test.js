import { BoundingBox, DetectionResult, Detector, loadImage, Tracker } from "saccade-vision";
import { afterEach, beforeEach, expect, test } from "vitest";
import { defaultModel, placement, samplePicture } from "../support/env.js";

const size = { width: 640, height: 480 };
const at = (x, rest) => ({
  classId: 0,
  confidence: 0.9,
  bbox: new BoundingBox([x, 0, x + 40, 80], size),
  ...rest,
});
const frame = (detections, timestamp) =>
  new DetectionResult({ task: "detect", origShape: [480, 640], timestamp }, detections);
const idsOf = (result) => result.detections.map(({ trackId }) => trackId);

let tracker;
beforeEach(async () => {
  tracker = await Tracker.create();
});
afterEach(() => tracker.dispose());

test("keeps each object's id while the picture pans", async () => {
  const detector = await Detector.create(defaultModel, placement);
  const { data, width, height } = await loadImage(samplePicture, placement);
  const seen = [];
  for (let top = 0; top <= 60; top += 20) {
    const view = {
      data: data.subarray(top * width * 4, (top + height - 60) * width * 4),
      width,
      height: height - 60,
    };
    const [result] = await detector.predict(view, { confThreshold: Tracker.lowThreshold });
    seen.push(
      tracker
        .update(result)
        .detections.toSorted((a, b) => a.bbox.x1 - b.bbox.x1)
        .map(({ trackId }) => trackId),
    );
  }
  await detector.dispose();
  expect(new Set(seen[0]).size).toBeGreaterThan(2);
  expect(seen).toEqual(seen.map(() => seen[0]));
});

test("reports a copy of what is above the threshold, with all its parts", () => {
  const parts = { mask: { data: [1] }, keypoints: [{ x: 1, y: 2 }], obb: { angle: 1 } };
  const given = Object.assign(frame([at(0, parts), at(200, { confidence: 0.2 })], 40), { frame: "kept" });
  const tracked = tracker.update(given);
  expect(tracked).toMatchObject({ timestamp: 40, frame: "kept", detections: [{ ...parts, trackId: 1 }] });
  expect(tracked.boxes.conf).toHaveLength(1);
  expect(idsOf(given)).toEqual([undefined, undefined]);
  expect(idsOf(tracker.update(given, { confThreshold: 0.15 }))).toEqual([1, 2]);
});

test("goes by the results' timestamps", () => {
  // Both move 0.1 px a millisecond, so after 700 ms the first is where the second was.
  const pair = (time) => frame([at(time / 10), at(70 + time / 10)], time);
  for (const time of [0, 100, 200, 300, 400, 1100]) expect(idsOf(tracker.update(pair(time)))).toEqual([1, 2]);
});

test("counts frames where there are no timestamps", async () => {
  const slow = await Tracker.create({ frameRate: 2, maxLostMs: 1200 });
  const ids = [[at(0)], [at(0)], [], [at(0)], [], [], [at(0)]].flatMap((found) =>
    idsOf(slow.update(frame(found))),
  );
  slow.dispose();
  expect(ids).toEqual([1, 1, 1, 2]);
});

test("starts over after reset, and refuses work after dispose", () => {
  tracker.update(frame([at(0), at(200)]));
  tracker.reset();
  expect(idsOf(tracker.update(frame([at(200)])))).toEqual([1]);
  tracker.dispose();
  expect(() => tracker.update(frame([]))).toThrow(expect.objectContaining({ code: "disposed" }));
});

test("works behind a deep proxy, such as Vue's", () => {
  const deep = (target) =>
    new Proxy(target, {
      get: (_, key) => (target[key] && typeof target[key] === "object" ? deep(target[key]) : target[key]),
    });
  for (const x of [0, 5]) expect(idsOf(deep(tracker).update(frame([at(x)])))).toEqual([1]);
});

test("refuses what it cannot use", async () => {
  const invalid = expect.objectContaining({ code: "invalid-option" });
  expect(() => tracker.update([frame([])])).toThrow(invalid);
  expect(() => tracker.update(frame([], Number.NaN))).toThrow(invalid);
  for (const options of [{ confThreshold: 25 }, { maxLostMs: -1 }, { frameRate: 0 }]) {
    await expect(Tracker.create(options)).rejects.toEqual(invalid);
  }
});
