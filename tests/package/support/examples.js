// How each script of the manual is run. `outcome` is evaluated after it, in its scope, and must match `expected`.
import { expect } from "vitest";

const NAMES = "result.detections.map((found) => found.className).sort()";
const CODES = ["barcode", "barcode", "qr_code", "qr_code"];
const ON_BUS = expect.arrayContaining(["bus", "person"]);
const INKED = 'canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)';
const OWN_DETECTOR = "const detector = await Detector.create(url);";
const NO_FLOAT16 = 'Reflect.deleteProperty(globalThis, "Float16Array");';

/** The names that the examples use without declaring them, as TypeScript. */
export const GIVEN = {
  url: '"/codes.onnx"',
  model: '"/codes.onnx"',
  options: "{}",
  photo: '"/photo.jpg"',
  controller: "new AbortController()",
  speciesNames: '["red", "green", "blue"]',
  img: 'document.querySelector("img")!',
  canvas: 'document.querySelector("canvas")!',
};

/** `has` finds the block. `real` marks those that need the test data, and `elsewhere` names the test that runs one. */
export const EXAMPLES = [
  { has: "// from: yolo export", real: true, outcome: NAMES, expected: ON_BUS },
  {
    has: "whichever task the file is",
    outcome: "[detector.task, task.task]",
    expected: ["detect", "detect"],
  },
  {
    has: 'providers: ["webgpu", "wasm"]',
    outcome: "detector.session.provider",
    expected: "webgpu",
  },
  { has: '{ assetsUrl: "/vision/" }', elsewhere: "hosting.test.js" },
  { has: 'import "saccade-vision/service-worker"', elsewhere: "webpack.test.js" },
  { has: "extends TestEnvironment", elsewhere: "node.test.js" },
  { has: "detector.stream(video, { track: true })", elsewhere: "vite.test.js" },
  { has: "export function Webcam", elsewhere: "vite.test.js" },
  {
    has: 'error.code === "float16-unsupported"',
    before: `${NO_FLOAT16} const url = "/det_fp16.onnx"; let detector: Detector | undefined;`,
    outcome: "detector?.session.inputDtype",
    expected: "float32",
  },
  {
    has: "// Or two files.",
    before: NO_FLOAT16,
    outcome: 'performance.getEntriesByType("resource").map(({ name }) => name.split("/").at(-1))',
    expected: expect.arrayContaining(["det_fp16.onnx", "det.onnx"]),
  },
  {
    has: 'classes: ["person", "bus"]',
    real: true,
    outcome: `[...new Set(${NAMES})]`,
    expected: ["bus", "person"],
  },
  {
    has: "mask.contains(320, 240)",
    real: true,
    outcome:
      "result.detections.filter(({ mask }) => mask.contains(400, 500)).map((found) => found.className)",
    expected: ["bus"],
  },
  { has: "const noses", real: true, outcome: "noses.length > 1", expected: true },
  {
    has: "OrientedDetector.create",
    real: true,
    before: 'const photo = "/boats.jpg";',
    outcome: NAMES,
    expected: expect.arrayContaining(["ship"]),
  },
  {
    has: "{ topK: 3 }",
    real: true,
    outcome: "[result.className, result.probabilities.length]",
    expected: [expect.stringMatching(/bus|van/), 3],
  },
  {
    has: '{ family: "ultralytics", labels: "coco" }',
    real: true,
    outcome: '(await Detector.create("/model.tflite", { family: "ultralytics", labels: "coco" })).labels[0]',
    expected: "person",
  },
  { has: "/models/yolox.tflite", real: true, outcome: "detector.session.engine", expected: "litert" },
  {
    has: "network.run({",
    outcome: "[output0.dims.length, output0.data.constructor.name, network.session.engine]",
    expected: [3, "Float32Array", "builtin"],
  },
  { has: "network.run(photo)", outcome: "Object.keys(outputs)", expected: ["output0"] },
  { has: "/birds.txt", outcome: "detector.labels", expected: ["wren", "robin"] },
  {
    has: "speciesNames",
    outcome: "result.detections.map((found) => speciesNames.includes(found.classification.className))",
    expected: [true, true, true, true],
  },
  {
    has: "await fuseDetectClassify(",
    outcome: '(await pipeline.predict("/garden.jpg"))[0].detections.map((found) => found.className).sort()',
    expected: CODES,
  },
  { has: "tiles: true,", before: OWN_DETECTOR, outcome: NAMES, expected: expect.arrayContaining(CODES) },
  {
    has: "Tracker.create(",
    before: `${OWN_DETECTOR} const frames = [0, 33, 67].map((milliseconds) => ({ image: "/garden.jpg", milliseconds }));`,
    outcome: "logged.at(-1)",
    expected: [[1, 2, 3, 4]],
  },
  { has: "await detector.predict(img);", before: OWN_DETECTOR, outcome: INKED, expected: true },
  {
    has: "new ResizeObserver",
    before: `import { draw } from "saccade-vision/draw"; ${OWN_DETECTOR} const [result] = await detector.predict(img);`,
    outcome: `(img.width = 300, await new Promise((done) => setTimeout(done, 500)), [canvas.width, ${INKED}])`,
    expected: [300, true],
  },
  {
    has: "processor.layout(720, 1600)",
    outcome:
      '[processor.layout(720, 1600), prompt.split("<|").length + prompt.split("<image>").length - 2 - inputs.layouts[0].tokens]',
    expected: [{ columns: 2, rows: 4, preview: { width: 320, height: 736 }, tokens: 2289 }, 0],
  },
  {
    has: "InferenceSession.create",
    before: 'const inputs = await (await Lfm2VlProcessor.create()).process("/garden.jpg");',
    outcome: "String(image_features.dims) === String(pixelValues.dims)",
    expected: true,
  },
  {
    has: 'from "@napi-rs/canvas"',
    before: 'const detector = await Detector.create("yolo11n.onnx");',
    reads: "photo.jpg",
    writes: "photo-boxes.png",
  },
];
