import { Detector, loadImage } from "saccade-vision";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import {
  dataFile,
  defaultModel,
  hasData,
  inWebKit,
  placement,
  readBytes,
  samplePicture,
} from "../support/env.js";
import { turnedVideo } from "../support/turned-video.js";

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const soon = { timeout: 30_000 };

let detector;
let picture;
let camera;

beforeAll(async () => {
  detector = await Detector.create(defaultModel, { ...placement, threads: 1 });
  picture = await createImageBitmap(new Blob([await readBytes(samplePicture)]));
});
afterAll(() => detector.dispose());

/** Films the sample, or a grey wall. */
function openCamera() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
  const context = canvas.getContext("2d");
  const opened = { canvas, stream: canvas.captureStream(), blank: false };
  opened.paint = () => {
    context.fillStyle = "grey";
    if (opened.blank) context.fillRect(0, 0, canvas.width, canvas.height);
    else context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  };
  opened.timer = setInterval(opened.paint, 25);
  return opened;
}

beforeEach(() => {
  camera = openCamera();
});
afterEach(() => {
  clearInterval(camera.timer);
  for (const track of camera.stream.getTracks()) track.stop();
  document.body.replaceChildren();
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

function videoOf(properties) {
  return document.body.appendChild(
    Object.assign(document.createElement("video"), { muted: true, autoplay: true, ...properties }),
  );
}

/** Runs a loop in the background. */
function watch(source, options) {
  const controller = new AbortController();
  const stream = detector.stream(source, { ...options, signal: controller.signal });
  const results = [];
  const done = (async () => {
    for await (const result of stream) results.push(result);
  })();
  async function more(count = 1) {
    const wanted = results.length + count;
    await expect.poll(() => results.length, soon).toBeGreaterThanOrEqual(wanted);
  }
  async function expectRest() {
    await sleep(200);
    await detector.predict(picture); // waits behind the frame in flight
    await sleep(50);
    const { length } = results;
    await sleep(500);
    expect(results).toHaveLength(length);
  }
  return { stream, results, done, more, expectRest, stop: () => controller.abort() ?? done };
}

test("a kept frame lives until the next is asked for, and leaving the loop leaves the camera on", async () => {
  const frames = [];
  for await (const result of detector.stream(camera.stream, { keepFrame: true })) {
    const [again] = await detector.predict(result.frame);
    expect(result.length).toBeGreaterThan(0);
    expect(again.boxes).toEqual(result.boxes);
    expect(frames.every(({ width }) => width === 0)).toBe(true);
    if (frames.push(result.frame) === 3) break;
  }
  await expect.poll(() => frames.at(-1).width).toBe(0);
  expect(camera.stream.getVideoTracks()[0].readyState).toBe("live");
});

test("a slow loop gets the newest frame, never a queue", async () => {
  const iterator = detector.stream(camera.stream, { workers: 2 })[Symbol.asyncIterator]();
  for (let frame = 0; frame < 12; frame++) await iterator.next();
  camera.blank = true;
  await sleep(2500);
  expect((await iterator.next()).value).toHaveLength(0);
  await iterator.return();
});

test("a pause rests the stream, update() looks again, and a new resolution keeps the ids", async () => {
  const video = videoOf({ srcObject: camera.stream });
  const loop = watch(video, { track: true, workers: 1 });
  await loop.more(2);
  video.pause();
  await loop.expectRest();
  const best = loop.results.at(-1).detections[0];
  loop.stream.update({ maxDetections: 1 });
  await loop.more();
  expect(loop.results.at(-1).detections.map(({ trackId }) => trackId)).toEqual([best.trackId]);

  loop.stream.update({ maxDetections: undefined });
  Object.assign(camera.canvas, { width: 800, height: 600 });
  camera.paint(); // resizing has cleared it
  await video.play();
  await expect.poll(() => loop.results.at(-1).origShape, soon).toEqual([600, 800]);
  const same = loop.results.at(-1).detections.find(({ trackId }) => trackId === best.trackId);
  expect(same.bbox.x1 / 800).toBeCloseTo(best.bbox.x1 / 640, 1);
  await loop.stop();
  expect(video.paused).toBe(false);
});

test("the stream rests while frame callbacks are held back, as in a hidden tab, and then goes on", async () => {
  const video = videoOf({ srcObject: camera.stream });
  const loop = watch(video, { workers: 1 });
  await loop.more();
  const hidden = vi.spyOn(video, "requestVideoFrameCallback").mockReturnValue(0);
  await expect.poll(() => hidden.mock.calls.length, soon).toBe(1);
  await sleep(1000);
  await loop.expectRest();
  const [callback] = hidden.mock.calls[0];
  hidden.mockRestore();
  video.requestVideoFrameCallback(callback);
  await loop.more(3);
  await loop.stop();
});

test.for(["silent", "with sound"])("the loop ends when the caller stops the camera: %s", async (kind) => {
  if (kind === "with sound")
    camera.stream.addTrack(new AudioContext().createMediaStreamDestination().stream.getAudioTracks()[0]);
  const loop = watch(camera.stream);
  await loop.more();
  camera.stream.getVideoTracks()[0].stop();
  await expect(loop.done).resolves.toBeUndefined();
});

// WebKitGTK's MediaRecorder gives no data.
test.skipIf(inWebKit)("a video file is followed to its end", async () => {
  const recorder = new MediaRecorder(camera.stream);
  // It records by frames rather than by the clock, as a busy machine may encode only one in a second.
  const chunks = [];
  recorder.addEventListener("dataavailable", ({ data }) => data.size > 0 && chunks.push(data));
  recorder.start(100);
  await expect.poll(() => chunks.length, { timeout: 60_000 }).toBeGreaterThanOrEqual(8);
  recorder.stop();
  await new Promise((resolve) => recorder.addEventListener("stop", resolve));
  const video = videoOf({ src: URL.createObjectURL(new Blob(chunks, { type: chunks[0].type })) });
  const loop = watch(video);
  await loop.done;
  expect(video.ended).toBe(true);
  expect(loop.results.at(-1).length).toBeGreaterThan(0);
  expect(loop.results.at(-1).timestamp).toBeGreaterThan(loop.results[0].timestamp);
});

test("a broken video rejects", async () => {
  const broken = videoOf({ src: URL.createObjectURL(new Blob(["no video"])) });
  await expect(watch(broken).done).rejects.toMatchObject({ code: "video-unplayable" });
  await expect(watch(new MediaStream()).done).rejects.toMatchObject({ code: "video-unplayable" });
});

describe("a video that is stored sideways", () => {
  async function playing(src) {
    const video = videoOf({ src, loop: true });
    // Chromium may present the first frame before the video counts as loaded.
    await Promise.all([
      new Promise((resolve) => video.requestVideoFrameCallback(resolve)),
      new Promise((resolve) => video.addEventListener("loadeddata", resolve)),
    ]);
    return video;
  }

  /** Its size, and the initial of each quarter's colour. */
  async function seen(source) {
    const { data, width, height } = await loadImage(source, placement);
    const colorAt = (x, y) => {
      const at = (y * height * width + x * width) * 4;
      return "KBGCRMYW"[data.subarray(at, at + 3).reduce((bits, level) => 2 * bits + (level >> 7), 0)];
    };
    const rows = [0.25, 0.75].map((y) => colorAt(0.25, y) + colorAt(0.75, y));
    return `${width}x${height} ${rows.join("/")}`;
  }

  test("is read once its seek has ended", async () => {
    const video = await playing(URL.createObjectURL(turnedVideo(0)));
    video.pause();
    video.currentTime = 0.15;
    expect(await seen(video)).toBe("48x32 RG/BW");
  });

  test.for([
    [0, "48x32 RG/BW"],
    [90, "32x48 BR/WG"],
    [180, "48x32 WB/GR"],
    [270, "32x48 GW/RB"],
  ])(
    "by %i degrees is upright as an element, in a stream, and as a VideoFrame",
    async ([degrees, upright]) => {
      const video = await playing(URL.createObjectURL(turnedVideo(degrees)));
      // WebKit can show a first frame before it has turned the video's size.
      await expect.poll(() => `${video.videoWidth}x${video.videoHeight}`, soon).toBe(upright.split(" ")[0]);
      expect(await seen(video)).toBe(upright);
      // Resting, so that no turn of its loop begins just as the VideoFrame below is made.
      Object.assign(video, { loop: false }).pause();

      const results = detector.stream(video, { keepFrame: true })[Symbol.asyncIterator]();
      const { value: result } = await results.next();
      expect(result.origShape).toEqual([video.videoHeight, video.videoWidth]);
      expect(await seen(result.frame)).toBe(upright);
      await results.return();

      // Firefox drops the rotation as it makes a VideoFrame.
      const frame = new VideoFrame(video);
      if ("rotation" in frame) expect(await seen(frame)).toBe(upright);
      frame.close();
    },
  );

  test.skipIf(!hasData)("gives the objects of the upright photo", async () => {
    const yolo = await Detector.create(dataFile("models/yolo11n.onnx"), placement);
    const [result] = await yolo.predict(await playing(dataFile("video/stored_sideways.mp4")));
    await yolo.dispose();
    const names = result.detections.map(({ className }) => className);
    expect(names.toSorted()).toEqual(["bus", "person", "person", "person", "person"]);
  });
});

test("the VideoFrames of an iterable give their time, and are closed", async () => {
  const frames = [0, 40_000].map((timestamp) => new VideoFrame(picture, { timestamp }));
  const loop = watch(
    (async function* () {
      yield* frames;
    })(),
  );
  await loop.done;
  expect(loop.results.map(({ timestamp }) => timestamp)).toEqual([0, 40]);
  expect(frames.map(({ format }) => format)).toEqual([null, null]);
});

test.runIf(placement.worker)(
  "a second worker starts only when frames are missed, and ends with the loop",
  async () => {
    const running = new Set();
    vi.stubGlobal(
      "Worker",
      class extends Worker {
        constructor(...parameters) {
          super(...parameters);
          running.add(this);
        }
        terminate() {
          running.delete(this);
          super.terminate();
        }
      },
    );
    const loop = watch(camera.stream, { workers: 2, maxFps: 1 });
    await loop.more(4);
    expect(running.size).toBe(0);

    loop.stream.update({ maxFps: undefined, tiles: { size: 320 } }); // slower than the camera on any machine
    await expect.poll(() => running.size, soon).toBe(1);
    await loop.more(8);
    expect(running.size).toBe(1);
    const times = loop.results.map(({ timestamp }) => timestamp);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    await loop.stop();
    await expect.poll(() => running.size, soon).toBe(0);
  },
);
