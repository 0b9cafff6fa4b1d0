// Each job is set up at `times` its usual size, and gives the call to measure.
import { createCanvas } from "@napi-rs/canvas";
import { BoundingBox, DetectionResult, load, Tracker } from "saccade-vision";
import { draw } from "saccade-vision/draw";
import { crowdedModel, pictureModel, seeded } from "../../tests/support/seeded-models.js";

const UNLIMITED = { maxDetections: Number.POSITIVE_INFINITY };

/** A picture with `times` the pixels of a 1080p frame. */
function frame(times = 1) {
  const [width, height] = [1920, 1080].map((side) => Math.round(side * Math.sqrt(times)));
  return { data: new Uint8Array(width * height * 3).fill(114), width, height };
}

async function predicting(model, image = frame(), options = {}) {
  // On this thread, where wasm-memory.js can see its memory.
  const task = await load(model, { threads: 1, worker: false, ...options });
  return async () => (await task.predict(image))[0];
}

const segmenting = (objects, image) =>
  predicting(crowdedModel({ task: "segment", objects, size: 200 }), image);

/** The candidates get smaller as they get more, so that each has as many neighbours. */
function suppressing(task, times) {
  const objects = 3000 * times;
  const model = crowdedModel({
    task,
    objects,
    anchors: 2 * objects,
    classes: 1,
    size: 20 / Math.sqrt(times),
  });
  return predicting(model, frame(), UNLIMITED);
}

/** Does something with one result. */
async function using(predict, use) {
  const result = await (await predict)();
  return () => void use(result);
}

function drawing(predict) {
  const canvas = createCanvas(1920, 1080);
  return using(predict, (result) => {
    draw(canvas, result);
    canvas.getContext("2d").getImageData(0, 0, 1, 1); // a canvas paints only when it is read
  });
}

async function tracking(times) {
  const { width, height } = frame(times);
  const random = seeded();
  const objects = Array.from({ length: 300 * times }, () => [
    width * random(),
    height * random(),
    random() - 0.5,
  ]);
  const frames = Array.from({ length: 10 }, (_, time) => {
    const detections = objects.map(([start, y, speed]) => {
      const x = start + 8 * speed * time;
      return {
        classId: 0,
        confidence: 0.9,
        bbox: new BoundingBox([x, y, x + 40, y + 80], { width, height }),
      };
    });
    return new DetectionResult({ task: "detect", origShape: [height, width] }, detections);
  });
  const tracker = await Tracker.create();
  return () => {
    tracker.reset();
    for (const result of frames) tracker.update(result);
  };
}

export const JOBS = {
  "pixels (1080p): 30 boxes": (times) => predicting(crowdedModel({ objects: 30 }), frame(times)),
  "pixels (1080p): 300 masks": (times) => segmenting(300, frame(times)),
  "pixels (1080p): class map": (times) => predicting(pictureModel("semantic"), frame(times)),
  "pixels (1080p): edges": (times) => predicting(pictureModel("edge"), frame(times)),
  "pixels (1080p): restoring at 2x": (times) => predicting(pictureModel("restore"), frame(times)),
  "classes (80): 300 boxes": (times) => predicting(crowdedModel({ objects: 300, classes: 80 * times })),
  "classes (1,000): classifying": (times) => predicting(pictureModel("classify", { classes: 1000 * times })),
  "classes (19): class map": (times) => predicting(pictureModel("semantic", { classes: 19 * times })),
  "candidates (3,000): NMS with no limit": (times) => suppressing("detect", times),
  "candidates (3,000): rotated NMS with no limit": (times) => suppressing("obb", times),
  "masks (30): predicting": (times) => segmenting(30 * times),
  "masks (30): predicting, and reading each `data`": async (times) => {
    const predict = await segmenting(30 * times);
    return async () => {
      const result = await predict();
      return { speed: result.speed, data: result.detections.map(({ mask }) => mask.data) };
    };
  },
  "masks (30): `JSON.stringify`": (times) => using(segmenting(30 * times), JSON.stringify),
  "masks (30): `draw`": (times) => drawing(segmenting(30 * times)),
  "pixels (1080p): `draw` of 30 masks on a 1080p canvas": (times) => drawing(segmenting(30, frame(times))),
  "tiles (8, of 300 boxes each)": (times) =>
    predicting(crowdedModel({ objects: 300 }), frame(times), { tiles: true }),
  "tracked objects (300): 10 frames": tracking,
};
