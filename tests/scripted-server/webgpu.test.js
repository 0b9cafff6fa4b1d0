// On Chromium's software adapter, which is slow and has no shader-f16: these check results, never speed.
import { describe, expect, test } from "vitest";
import { SOFTWARE_WEBGPU } from "../support/chromium.js";
import { colourClassifier } from "../support/colour-classifier.js";
import { hasData } from "../support/env.js";
import { MODEL, PICTURE, pageOpener } from "../support/page.js";
import { expectSampleObjects } from "../support/sample.js";
import { TINY_BOX, tinyDetector, tinyHead } from "../support/tiny-models.js";

const openPlainPage = await pageOpener(SOFTWARE_WEBGPU);

async function openPage() {
  const { page, server } = await openPlainPage();
  await page.addScriptTag({
    type: "module",
    content: 'import "/saccade-vision/dist/webgpu.js"; window.hasEntry = true;',
  });
  await page.waitForFunction("window.hasEntry");
  server.routes["/tiny.onnx"] = (_, response) => response.end(tinyDetector());
  return { page, server };
}

const create = (page, model, options) =>
  page.evaluate(
    async ([model, options]) => {
      window.task = await saccade.load(model, { providers: ["webgpu", "wasm"], ...options });
    },
    [model, options],
  );

const predict = (page, picture) =>
  page.evaluate(async (picture) => {
    const [result] = await task.predict(picture ?? new ImageData(32, 32));
    return { ...result.toJSON(), session: task.session };
  }, picture);

function expectTinyObject({ detections }) {
  expect(detections.map(({ bbox, confidence }) => [Object.values(bbox), confidence])).toEqual([
    [TINY_BOX, 0.5],
  ]);
}

function expectSameDetections(gpu, cpu) {
  expect(cpu.detections.length).toBeGreaterThan(0);
  expect(gpu.detections).toHaveLength(cpu.detections.length);
  for (const [index, { bbox, confidence }] of gpu.detections.entries()) {
    expect(confidence).toBeCloseTo(cpu.detections[index].confidence, 3);
    for (const edge of Object.keys(bbox)) expect(bbox[edge]).toBeCloseTo(cpu.detections[index].bbox[edge], 1);
  }
}

test("WebGPU gives the CPU's boxes", async () => {
  const { page } = await openPage();
  await create(page, MODEL, { providers: ["wasm"] });
  const cpu = await predict(page, PICTURE);
  await create(page, MODEL);
  const gpu = await predict(page, PICTURE);
  expect(gpu.session).toMatchObject({ engine: "onnxruntime", provider: "webgpu", fallbackReason: undefined });
  expectSampleObjects(gpu.detections);
  expectSameDetections(gpu, cpu);
});

const HALF_BITS = { 0: 0, 0.5: 0x3800, 8: 0x4800, 12: 0x4a00, 16: 0x4c00 };

test.each([
  ["inputs and outputs", { halfInput: true, halfOutput: true }],
  ["weights alone", { head: Uint16Array.from(tinyHead(), (value) => HALF_BITS[value]) }],
])("float16 %s are widened for an adapter without shader-f16, with the reason", async (_, form) => {
  const { page, server } = await openPage();
  server.routes["/half.onnx"] = (_, response) => response.end(tinyDetector(form));
  await create(page, "/half.onnx");
  const result = await predict(page);
  expect(result.session).toMatchObject({
    provider: "webgpu",
    fallbackReason: expect.stringContaining("shader-f16"),
  });
  expectTinyObject(result);
});

test("a fused model whose classifier runs in a Loop gives the CPU's results", async () => {
  const { page, server } = await openPage();
  server.routes["/colours.onnx"] = (_, response) => response.end(colourClassifier({ batch: 1 }));
  const fused = await page.evaluate(async () => {
    const bytes = await saccade.fuseDetectClassify("/tiny.onnx", "/colours.onnx", {
      validate: false,
      maxDetections: 3,
    });
    return URL.createObjectURL(new Blob([bytes]));
  });
  await create(page, fused, { providers: ["wasm"] });
  const cpu = await predict(page, PICTURE);
  await create(page, fused);
  const gpu = await predict(page, PICTURE);
  expect(gpu.session).toMatchObject({ provider: "webgpu", fallbackReason: undefined });
  expectSameDetections(gpu, cpu);
  for (const [index, { classification }] of gpu.detections.entries()) {
    expect(classification.classId).toBe(cpu.detections[index].classification.classId);
    expect(classification.confidence).toBeCloseTo(cpu.detections[index].classification.confidence, 3);
  }
});

test("tasks that follow each other on the main thread share one onnxruntime", async () => {
  const { page, server } = await openPage();
  for (let round = 0; round < 3; round++) {
    await create(page, "/tiny.onnx", { worker: false });
    const result = await predict(page);
    expect(result.session.provider).toBe("webgpu");
    expectTinyObject(result);
    await page.evaluate(() => task.dispose());
  }
  expect(server.requests.filter(({ url }) => url.endsWith("asyncify.wasm"))).toHaveLength(1);
});

test.skipIf(!hasData)("a quantised model runs on the CPU, with the reason", async () => {
  const { page } = await openPage();
  await create(page, "/data/models/mobilenet_v2_qdq.onnx", { family: "imagenet" });
  const result = await predict(page, "/data/images/coco_000000000285_bear.jpg");
  expect(result.session).toMatchObject({
    provider: "wasm",
    fallbackReason: expect.stringContaining("quantised"),
  });
  expect(result.classId).toBe(294); // ImageNet's brown bear
});

// These run on the page's own thread, where a test can reach the GPU's objects.
describe("a failing GPU falls to the next provider and says why", () => {
  const faults = {
    "no WebGPU": ["delete Navigator.prototype.gpu", /no WebGPU/],
    "no adapter": ["navigator.gpu.requestAdapter = async () => null", /no GPU adapter/],
  };

  test.each(Object.keys(faults))("%s", async (name) => {
    const { page } = await openPage();
    const [fault, reason] = faults[name];
    await page.evaluate(`void (${fault})`);
    await create(page, "/tiny.onnx", { worker: false });
    const result = await predict(page);
    expect(result.session).toMatchObject({
      engine: "builtin",
      provider: "wasm",
      fallbackReason: expect.stringMatching(reason),
    });
    expectTinyObject(result);
    await expect(create(page, "/tiny.onnx", { worker: false, providers: ["webgpu"] })).rejects.toThrow(
      /ProviderNotAvailableError|No provider is left/,
    );
  });

  test("the first run throws", async () => {
    const { page } = await openPage();
    await create(page, "/tiny.onnx", { worker: false });
    await page.evaluate(() => {
      GPUDevice.prototype.createCommandEncoder = () => {
        throw new Error("the driver gave up");
      };
    });
    const result = await predict(page);
    expect(result.session).toMatchObject({
      provider: "wasm",
      fallbackReason: expect.stringContaining("the driver gave up"),
    });
    expectTinyObject(result);
  });

  test("the next provider is tried again if it failed to load", async () => {
    const { page, server } = await openPage();
    await create(page, "/tiny.onnx", { worker: false, engine: "onnxruntime" });
    await page.evaluate(
      "GPUDevice.prototype.createCommandEncoder = () => { throw new Error('gave up'); }; 0",
    );
    const wasm = "/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm";
    server.routes[wasm] = (_, response) => response.writeHead(503).end();
    await expect(predict(page)).rejects.toThrow(/503/);
    delete server.routes[wasm];
    const result = await predict(page);
    expect(result.session.provider).toBe("wasm");
    expectTinyObject(result);
  });

  test("the device is lost", async () => {
    const { page } = await openPage();
    await page.evaluate(() => {
      const { requestDevice } = GPUAdapter.prototype;
      GPUAdapter.prototype.requestDevice = async function (...args) {
        window.device = await requestDevice.apply(this, args);
        return device;
      };
    });
    await create(page, "/tiny.onnx", { worker: false });
    expect((await predict(page)).session.provider).toBe("webgpu");
    await page.evaluate(() => device.destroy());
    const result = await predict(page);
    expect(result.session).toMatchObject({
      provider: "wasm",
      fallbackReason: expect.stringContaining("lost"),
    });
    expectTinyObject(result);

    await create(page, "/tiny.onnx", { worker: false, providers: ["webgpu"] });
    expectTinyObject(await predict(page));
    await page.evaluate(() => device.destroy());
    for (let call = 0; call < 2; call++)
      await expect(predict(page)).rejects.toThrow(/lost.*No provider is left/);
  });
});
