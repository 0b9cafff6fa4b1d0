import { Detector, load, loadImage } from "saccade-vision";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { iou, shared } from "../support/boxes.js";
import {
  dataFile,
  defaultModel,
  hasData,
  inBrowser,
  placement,
  projectFile,
  readJson,
  samplePicture,
} from "../support/env.js";
import { tinyDetector } from "../support/tiny-models.js";

/** A grey RGBA picture with copies of a photo at these corners. */
function mosaic(photo, width, height, corners) {
  const data = new Uint8Array(width * height * 4).fill(114);
  for (const [x, y] of corners) {
    for (let row = 0; row < photo.height; row++) {
      data.set(
        photo.data.subarray(row * photo.width * 4, (row + 1) * photo.width * 4),
        ((y + row) * width + x) * 4,
      );
    }
  }
  return { data, width, height };
}

describe("with the default model", () => {
  let detector;
  let photo;
  let objects;

  beforeAll(async () => {
    detector = await Detector.create(defaultModel, placement);
    photo = await loadImage(samplePicture, placement);
    ({ objects } = await readJson(projectFile("models/sample.json")));
  });
  afterAll(() => detector.dispose());

  function expectEachObjectOnce(result, corners) {
    for (const corner of corners) {
      for (const { className, xyxy } of objects) {
        const box = xyxy.map((edge, index) => edge + corner[index % 2]);
        const there = result.detections.filter(
          (found) => found.className === className && shared(found.bbox.asXyxy(), box) > 0,
        );
        expect(there.map(({ bbox }) => iou(bbox.asXyxy(), box) > 0.6)).toEqual([true]);
      }
    }
  }

  test("reports each object once wherever the seams fall, and its progress", async () => {
    const corners = [
      [0, 0],
      [photo.width + 37, 90],
    ];
    const progress = [];
    const picture = mosaic(photo, 2 * photo.width + 37, photo.height + 90, corners);
    const [result] = await detector.predict(picture, {
      tiles: true,
      onProgress: (step) => progress.push(step),
    });
    expectEachObjectOnce(result, corners);
    expect(progress.length).toBeGreaterThan(10);
    expect(progress).toEqual(
      progress.map((_, index) => ({ stage: "tiles", loaded: index + 1, total: progress.length })),
    );
  });

  test.skipIf(inBrowser && !placement.worker)("finds in 48 megapixels what shrinking loses", async () => {
    const corners = [
      [100, 200],
      [3700, 2900],
      [8000 - photo.width, 6000 - photo.height],
    ];
    const picture = mosaic(photo, 8000, 6000, corners);
    const [shrunk] = await detector.predict(picture);
    expect(shrunk.length).toBeLessThan(objects.length * corners.length);
    expectEachObjectOnce((await detector.predict(picture, { tiles: true }))[0], corners);
  });

  test("equals a plain call on a picture that fits in one tile", async () => {
    const [[plain], [tiled]] = [
      await detector.predict(photo),
      await detector.predict(photo, { tiles: { size: 2000 } }),
    ];
    expect(tiled.boxes).toEqual(plain.boxes);
  });

  test("the toolkit's limit holds for each tile, and the same number from the caller for the whole", async () => {
    const tiny = await Detector.create(tinyDetector(), placement);
    const picture = { data: new Uint8Array(640 * 640 * 3), width: 640, height: 640 };
    const tiles = { overlap: 0 };
    expect((await tiny.predict(picture, { tiles }))[0].length).toBeGreaterThan(300);
    expect((await tiny.predict(picture, { tiles, maxDetections: 300 }))[0]).toHaveLength(300);
    await tiny.dispose();
  });

  test("keeps to the caller's maxDetections", async () => {
    const [result] = await detector.predict(photo, { tiles: { size: 700 }, maxDetections: 2 });
    expect(result.length).toBe(2);
  });

  test("stops between tiles when aborted, and works on", async () => {
    const controller = new AbortController();
    let done = 0;
    const onProgress = ({ loaded }) => {
      done = loaded;
      controller.abort();
    };
    const call = detector.predict(photo, { tiles: { size: 64 }, signal: controller.signal, onProgress });
    await expect(call).rejects.toMatchObject({ name: "AbortError" });
    expect((await detector.predict(photo))[0].length).toBe(objects.length);
    expect(done).toBeLessThan(50);
  });

  test("refuses a grid that would never end", async () => {
    await expect(detector.predict(photo, { tiles: { size: 1 } })).rejects.toMatchObject({
      code: "invalid-option",
    });
  });
});

test.skipIf(!hasData || inBrowser)(
  "rotated boxes come back in the picture's coordinates, each once",
  async () => {
    const task = await load(dataFile("models/yolo26n-obb_int8.tflite"), placement);
    const photo = dataFile("images/boats.jpg");
    const [[plain], [tiled]] = [
      await task.predict(photo),
      await task.predict(photo, { tiles: { size: 1080 } }),
    ];
    await task.dispose();
    const sure = plain.detections.filter(({ confidence }) => confidence > 0.6);
    const near = ({ obb }) =>
      tiled.detections.filter(
        (other) =>
          Math.hypot(other.obb.cx - obb.cx, other.obb.cy - obb.cy) < Math.min(obb.width, obb.height) / 2,
      );
    expect(sure.length).toBeGreaterThan(20);
    expect(sure.filter((ship) => near(ship).length === 1).length).toBeGreaterThan(0.95 * sure.length);
  },
);

// A seam runs through the skier, who is the surest object of the photo.
describe.skipIf(!hasData || inBrowser)("an object on a seam", () => {
  const [left, top] = [260, 100];

  async function aloneAndTiled(model) {
    const task = await load(dataFile(`models/${model}`), { ...placement, widenHalf: true });
    const photo = await loadImage(dataFile("images/coco_000000000785_skier.jpg"), placement);
    const [alone] = await task.predict(photo);
    const [tiled] = await task.predict(mosaic(photo, 1200, 640, [[left, top]]), {
      tiles: { size: 640, overlap: 0.125 },
    });
    await task.dispose();
    const people = tiled.detections.filter(({ className }) => className === "person");
    expect(people).toHaveLength(1);
    expect(people[0].bbox.x1).toBeLessThan(560);
    expect(people[0].bbox.x2).toBeGreaterThan(640);
    return [alone.detections[0], people[0]];
  }

  test("keeps its mask", async () => {
    const [alone, tiled] = await aloneAndTiled("yolov8n-seg_fp16.onnx");
    let [both, either] = [0, 0];
    for (let y = 0; y < 500; y++) {
      for (let x = 0; x < 640; x++) {
        const count = alone.mask.contains(x, y) + tiled.mask.contains(x + left, y + top);
        both += count === 2;
        either += count > 0;
      }
    }
    expect(both / either).toBeGreaterThan(0.85);
  });

  test("keeps its keypoints", async () => {
    const [alone, tiled] = await aloneAndTiled("yolo26n-pose_256_qdq.onnx");
    const gaps = alone.keypoints.map(({ x, y }, index) =>
      Math.hypot(x + left - tiled.keypoints[index].x, y + top - tiled.keypoints[index].y),
    );
    expect(gaps.reduce((sum, gap) => sum + gap) / gaps.length).toBeLessThan(0.1 * alone.bbox.height);
  });
});
