import {
  Classifier,
  Detector,
  hasFloat16Array,
  inspectModel,
  LabelMapError,
  ModelLoadError,
  Restorer,
} from "saccade-vision";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { dataFile, defaultModel, hasData, inBrowser, placement, readBytes } from "../support/env.js";
import { FLOAT32, INT64, initializer, input, node, onnxModel, output } from "../support/onnx.js";
import { rejection } from "../support/sample.js";
import { plainPicture } from "../support/tflite.js";
import { TINY_BOX, TINY_PICTURE, tinyDetector, tinyHead } from "../support/tiny-models.js";

const ENGINES = ["builtin", "onnxruntime"];
const utf8 = (text) => new TextEncoder().encode(text);

async function create(model, options) {
  const detector = await Detector.create(model, { ...placement, ...options });
  onTestFinished(() => detector.dispose());
  return detector;
}

async function expectTinyObject(detector) {
  const [result] = await detector.predict(TINY_PICTURE);
  expect(result.detections.map(({ bbox, confidence }) => [bbox.asXyxy(), confidence])).toEqual([
    [TINY_BOX, 0.5],
  ]);
  return result.detections[0];
}

describe("model sources", () => {
  const bytes = tinyDetector();
  const sources = {
    Uint8Array: () => bytes,
    ArrayBuffer: () => bytes.buffer,
    Blob: () => new Blob([bytes]),
    Response: () => new Response(bytes),
  };

  test.each(Object.keys(sources))("%s", async (name) => {
    await expectTinyObject(await create(sources[name]()));
    expect(bytes.length).toBeGreaterThan(0);
  });

  test.each([
    ["model-empty", new Uint8Array(0), /empty/],
    ["model-truncated", bytes.subarray(0, 400), /cut short/],
    ["model-is-html", utf8("<!doctype html><title>App</title>"), /HTML/],
    [
      "model-is-lfs-pointer",
      utf8("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5"),
      /Git LFS/,
    ],
    ["model-is-checkpoint", utf8("PK\x03\x04best/data.pkl"), /\.pt/],
    ["model-format-unknown", utf8("just some text"), /not ONNX/],
  ])("%s names the file and the cause", async (code, content, cause) => {
    for (const open of [create, (file) => inspectModel(file, placement)]) {
      const error = await rejection(open(new File([content], "best.onnx")));
      expect(error).toBeInstanceOf(ModelLoadError);
      expect(error).toMatchObject({ code, message: expect.stringMatching(cause) });
      expect(error.message).toContain("best.onnx");
    }
  });

  test("a missing file is named", async () => {
    const error = await rejection(create(`${defaultModel}.missing`));
    expect(error).toMatchObject({
      name: "ModelLoadError",
      code: "model-not-found",
      message: expect.stringContaining("codes.onnx.missing"),
    });
  });

  test("a task that cannot fit names the class to use", async () => {
    expect((await rejection(Classifier.create(bytes, placement))).message).toContain("Detector");
  });
});

describe("class names", () => {
  const python = String.raw`{0: "it's \"x\", y: z", 1: '猫🐈\xa0\u200b'}`;
  const names = ['it\'s "x", y: z', "猫🐈\u00a0\u200b"];

  test.each([python, JSON.stringify(names), JSON.stringify({ ...names })])(
    "come back exactly from %s",
    async (text) => {
      const model = tinyDetector({ metadata: { names: text } });
      const detector = await create(model);
      expect(detector.labels).toEqual(names);
      expect((await expectTinyObject(detector)).className).toBe(names[1]);
      expect((await inspectModel(model, placement)).names).toEqual({ ...names });
    },
  );

  test.each([
    [["a", "b"]],
    [{ 0: "a", 1: "b" }],
    [
      new Map([
        [1, "b"],
        [0, "a"],
      ]),
    ],
    ["\uFEFFa\r\nb\r\n\r\n".split("\n")],
  ])("can be given as %j", async (labels) => {
    expect((await create(tinyDetector(), { labels })).labels).toEqual(["a", "b"]);
  });

  test.each([[["only"]], [[""]], ["coco"], ["voc"]])("%j does not fit", async (labels) => {
    expect(await rejection(create(tinyDetector(), { labels }))).toBeInstanceOf(LabelMapError);
  });
});

describe.each(ENGINES)("half precision on %s", (engine) => {
  const half = tinyDetector({ halfInput: true, halfOutput: true });

  function withoutFloat16Array() {
    vi.stubGlobal("Float16Array", undefined);
    onTestFinished(() => vi.unstubAllGlobals());
    expect(hasFloat16Array()).toBe(false);
  }

  test.runIf(hasFloat16Array())("runs as it is where there is a Float16Array", async () => {
    const detector = await create(half, { engine });
    expect(detector.session).toMatchObject({ engine, inputDtype: "float16" });
    await expectTinyObject(detector);
  });

  test("is refused without one, with the inputs and the ways out", async () => {
    withoutFloat16Array();
    const error = await rejection(create(half, { engine }));
    expect(error).toBeInstanceOf(ModelLoadError);
    expect(error.code).toBe("float16-unsupported");
    expect(error.message).toMatch(/"images".*float32 export.*newer browser.*widenHalf: true/);
  });

  test("runs without one when widened", async () => {
    withoutFloat16Array();
    const detector = await create(half, { engine, widenHalf: true });
    expect(detector.session).toMatchObject({ engine, inputDtype: "float32" });
    await expectTinyObject(detector);
  });

  test("behind a float32 input is never refused, and 0.5 reads as 0.5", async () => {
    withoutFloat16Array();
    await expectTinyObject(await create(tinyDetector({ halfOutput: true }), { engine }));
  });
});

describe("weights in a second file", () => {
  const model = tinyDetector({ weightsIn: "model.onnx.data" });

  test.each(ENGINES)("can be given, on %s", async (engine) => {
    await expectTinyObject(await create(model, { engine, externalData: tinyHead() }));
    await expectTinyObject(
      await create(model, { engine, externalData: { "model.onnx.data": new Blob([tinyHead()]) } }),
    );
  });

  test("are asked for by name when the model came as bytes", async () => {
    expect((await rejection(create(model))).message).toMatch(/model\.onnx\.data.*externalData/);
    expect((await inspectModel(model, placement)).outputs[0].shape).toEqual([1, 6, 21]);
  });

  test("that are cut short are refused", async () => {
    expect((await rejection(create(model, { externalData: tinyHead().subarray(1) }))).code).toBe(
      "model-truncated",
    );
  });

  test.each(["../w.data", "a/../../w.data", "..\\w.data", "/w.data", "C:\\w.data", "//w.data"])(
    "at %s are refused",
    async (weightsIn) => {
      expect((await rejection(create(tinyDetector({ weightsIn })))).code).toBe("weights-outside-folder");
    },
  );
});

describe("engines and providers", () => {
  test("a graph that the builtin engine lacks an operator for runs on onnxruntime, with the reason", async () => {
    const model = tinyDetector({ op: "Det" });
    const detector = await create(model);
    expect(detector.session).toMatchObject({
      engine: "onnxruntime",
      fallbackReason: expect.stringContaining("Det"),
    });
    await expectTinyObject(detector);
    expect(await rejection(create(model, { engine: "builtin" }))).toMatchObject({
      code: "engine-unsuitable",
    });
  });

  test("a dynamic model moves to onnxruntime at a size that the builtin engine turns down", async () => {
    const long = (name, value) => initializer(name, [], BigInt64Array.of(value));
    // Enlarges fourfold, and adds 0 by way of integers that float32 holds only at a height of 256.
    const graph = [
      node("Shape", ["images"], "shape"),
      node("Gather", ["shape", "two"], "height"),
      node("Sub", ["full", "height"], "short"),
      node("Mul", ["short", "step"], "large"),
      node("Less", ["images", "images"], "never"),
      node("Cast", ["never"], "zeros", { to: INT64 }),
      node("Mul", ["zeros", "large"], "product"),
      node("Cast", ["product"], "nothing", { to: FLOAT32 }),
      node("Add", ["images", "nothing"], "same"),
      node("Resize", ["same", "", "scales"], "restored"),
      long("two", 2n),
      long("full", 256n),
      long("step", 2n ** 30n),
      initializer("scales", [4], Float32Array.of(1, 1, 4, 4)),
      input("images", [1, 3, "h", "w"]),
      output("restored", [1, 3, "4h", "4w"]),
    ];
    const restorer = await Restorer.create(onnxModel(graph), { ...placement, family: "realesrgan" });
    onTestFinished(() => restorer.dispose());
    expect(restorer.session).toMatchObject({ engine: "builtin", fallbackReason: undefined });
    for (const side of [2, 3]) {
      const [{ image }] = await restorer.predict(plainPicture([10, 20, 30], side, side));
      expect([image.width, ...image.data.slice(-4)]).toEqual([side * 4, 10, 20, 30, 255]);
      expect(restorer.session).toMatchObject({
        engine: "onnxruntime",
        fallbackReason: expect.stringContaining("integer"),
      });
    }
  });

  test("a graph that no engine can run is a ModelLoadError", async () => {
    const error = await rejection(create(tinyDetector({ op: "NoSuchOperator" })));
    expect(error).toMatchObject({
      name: "ModelLoadError",
      message: expect.stringContaining("NoSuchOperator"),
    });
  });

  test("WebGPU without its entry point falls to the next provider, or is an error", async () => {
    const detector = await create(tinyDetector(), { providers: ["webgpu", "wasm"] });
    expect(detector.session).toMatchObject({
      provider: "wasm",
      fallbackReason: expect.stringContaining("saccade-vision/webgpu"),
    });
    expect((await rejection(create(tinyDetector(), { providers: ["webgpu"] }))).name).toBe(
      "ProviderNotAvailableError",
    );
  });

  test("threads are those really in use", async () => {
    const detector = await create(tinyDetector(), { threads: 3 });
    expect(detector.session.threads).toBe(inBrowser && !crossOriginIsolated ? 1 : 3);
    await expectTinyObject(detector);
  });
});

test.skipIf(!hasData)("inspectModel reads a real export's header", async () => {
  const header = await inspectModel(await readBytes(dataFile("models/yolo11n_fp16.onnx")), placement);
  expect(header).toMatchObject({
    format: "onnx",
    inputs: [{ name: "images", type: "float16", shape: [1, 3, 640, 640] }],
    outputs: [{ name: "output0", type: "float16", shape: [1, 84, 8400] }],
    metadata: { task: "detect", imgsz: "[640, 640]" },
    names: { 0: "person", 79: "toothbrush" },
    halfWeights: true,
  });
  expect(header.opsets[0].version).toBe(19);
});
