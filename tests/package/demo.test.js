import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/toolchain/shell.mjs";
import { dataFile, defaultModel, hasData, samplePicture } from "../support/env.js";
import { serveFolders } from "../support/file-server.js";
import { initializer, input, node, onnxModel, output } from "../support/onnx.js";
import { COLOUR_SIDECAR, colourMeans, pixelRepeater } from "../support/tflite.js";
import { TINY_BOX, tinyDetector, tinyHead } from "../support/tiny-models.js";
import { plainPng } from "./support/optional.js";
import { expectSample, patiently, sampleCount, serve, startServer, useBrowser } from "./support/pages.js";
import { exec } from "./support/workspace.js";

const screenshots = join(root, ".cache/screenshots");
const allObjects = `${sampleCount} objects`;

beforeAll(async () => {
  mkdirSync(screenshots, { recursive: true });
  await exec(process.execPath, ["scripts/demo.mjs", "--build"], { cwd: root });
});
const open = useBrowser();

/** Opens the demo, by default as static files under a sub-path, and waits for its first result. */
async function openDemo({ url, ...options } = {}) {
  const files = serveFolders({ "/a/demo/": join(root, "web/demo/dist") });
  const { page } = await open(url ?? `${await serve(files)}/a/demo/`, {
    viewport: { width: 1280, height: 900 },
    ...options,
  });
  const demo = {
    page,
    says: (id, text) => expect.poll(() => page.locator(`#${id}`).innerText(), patiently).toMatch(text),
    press: (name) => page.getByRole("button", { name, exact: true }).press("Enter"),
    openModel: (...files) => page.getByLabel("Open a model").setInputFiles(files),
    openMedia: (...files) => page.getByLabel("Open pictures").setInputFiles(files),
    photograph: async (name) =>
      writeFileSync(join(screenshots, `${name}.png`), await page.screenshot({ fullPage: true })),
    inkOn: (id) =>
      page
        .locator(`#${id}`)
        .evaluate(
          (canvas) =>
            !canvas.hidden &&
            canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean),
        ),
  };
  await demo.says("summary", allObjects);
  return demo;
}

const upload = (name, content, mimeType = "") => ({ name, mimeType, buffer: Buffer.from(content) });

test("`npm run demo` opens on detections, cross-origin isolated", async () => {
  const server = await startServer("scripts/demo.mjs", ["--host", "127.0.0.1", "--port", "0"], root);
  onTestFinished(() => server.close());
  const { page, says, inkOn, photograph } = await openDemo({ url: server.origin });
  await says("session", /builtin, \d thread/);
  await says("timing", /Inference\s+[\d.]+\sms/);
  expect(await inkOn("overlay")).toBe(true);
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
  await photograph("desktop");
  await page.getByText("File header").press("Enter");
  await says("header", /input\s+\w+: float32/);
});

test("thresholds, classes, slices, the tile grid and saving work by keyboard", async () => {
  const { page, says, press, inkOn, photograph } = await openDemo({ colorScheme: "dark" });
  const saving = page.waitForEvent("download");
  await press("Save JSON");
  expectSample({ result: JSON.parse(readFileSync(await (await saving).path(), "utf8")) });

  await page.getByLabel("barcode").press("Space");
  await says("summary", "2 objects");
  expect(await page.locator("#results").innerText()).not.toContain("qr_code");
  await page.getByLabel("Confidence").press("End");
  await says("results", "Nothing was found");
  await page.getByLabel("Sliced detection").press("Space");
  await page.getByLabel("Confidence").fill("0.4");
  await says("results", "barcode");

  await page.getByLabel("LFM2-VL").press("Space");
  await says("grid-summary", /\d × \d tiles .* \d+ tokens/);
  expect(await inkOn("grid")).toBe(true);
  await press("Run benchmark");
  await says(
    "benchmark-report",
    /builtin, 1 thread\s+[\d.]+\sms[\s\S]*onnxruntime, 1 thread\s+[\d.]+\sms[\s\S]*GFLOP/,
  );
  await photograph("dark");
});

test("on a phone, the camera is tracked, and a recording of it plays", async () => {
  const phone = {
    viewport: { width: 390, height: 844 },
    deviceScaleFactor: 2,
    isMobile: true,
    hasTouch: true,
  };
  const { page, says, press, openMedia, photograph } = await openDemo(phone);
  await press("Start camera");
  await says("results", /#\d (qr_code|barcode)/);
  await says("timing", "Frames/s");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await photograph("phone");

  const camera = await page.locator("video").evaluateHandle((video) => video.srcObject);
  const clip = await camera.evaluate(async (stream) => {
    const recorder = new MediaRecorder(stream);
    recorder.onstart = () => setTimeout(() => recorder.stop(), 1000);
    recorder.start();
    const { data } = await new Promise((resolve) => recorder.addEventListener("dataavailable", resolve));
    return new Uint8Array(await data.arrayBuffer()).toBase64();
  });
  await press("Stop camera");
  expect(await camera.evaluate(({ active }) => active)).toBe(false);
  await says("results", /^[^#]*barcode[^#]*$/);
  await openMedia(upload("clip.webm", Buffer.from(clip, "base64"), "video/webm"));
  await says("results", /#\d (qr_code|barcode)/);
});

test("bad files are explained, dropped ones are used, and names stay text", async () => {
  const { page, says, openModel, openMedia } = await openDemo();
  await openMedia(
    upload("broken.jpg", "no picture", "image/jpeg"),
    upload("good.jpg", readFileSync(samplePicture), "image/jpeg"),
  );
  await says("notice", "broken.jpg");
  await page.getByAltText("good.jpg").click();
  await says("summary", allObjects);
  await openModel(upload("page.onnx", "<!doctype html><p>Not found</p>"));
  await says("notice", /page\.onnx.*HTML/);

  const dataTransfer = await page.evaluateHandle(
    (model) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.fromBase64(model)], "<u>mine.onnx"));
      transfer.items.add(new File(["<u>one\n<u>two\n"], "labels.txt"));
      return transfer;
    },
    readFileSync(defaultModel, "base64"),
  );
  await page.dispatchEvent("#stage", "drop", { dataTransfer });
  await says("results", "<u>two");
  expect(await page.locator("u, #notice:visible").count()).toBe(0);
});

test("a TFLite model runs with its sidecar, alone and as a second stage", async () => {
  const { page, says, press, openModel } = await openDemo();
  const files = [
    upload("colours.tflite", colourMeans()),
    upload("colours.tflite.json", JSON.stringify(COLOUR_SIDECAR)),
  ];
  await page.getByLabel("Add a classifier").setInputFiles(files);
  await says("results", /barcode · (red|grün|青)/);
  await openModel(...files);
  await says("session", /Classification[\s\S]*builtin/);
  await says("summary", /^(red|grün|青)$/);
  await press("Use the default");
  await says("summary", allObjects);
});

test("maps, embeddings and restored pictures are shown", async () => {
  const { says, openModel, openMedia, inkOn } = await openDemo();
  const constant = (family, task, shape, values, names) =>
    upload(
      `${task}.onnx`,
      onnxModel(
        [
          node("Identity", ["values"], "out"),
          initializer("values", shape, Float32Array.from(values)),
          input("images", [1, 3, 2, 2]),
          output("out", shape),
        ],
        { metadata: { model_family: family, task, names } },
      ),
    );
  const sidecar = JSON.stringify({ model_family: "realesrgan", task: "restore" });
  await openMedia(upload("black.png", await plainPng("black"), "image/png"));
  for (const [files, id, text] of [
    [
      [constant("pidnet", "semantic", [1, 2, 2, 2], [0, 0, 0, 0, 1, 1, 1, 1], '["sky", "<u>road"]')],
      "results",
      /<u>road\s+100%/,
    ],
    [[constant("dinov2", "embed", [1, 2], [3, 4])], "results", "0.600, 0.800"],
    [[constant("teed", "edge", [1, 1, 2, 2], [0, 1, 1, 0])], "summary", "Edges"],
    [[upload("up.tflite", pixelRepeater(16, 2)), upload("up.tflite.json", sidecar)], "summary", "64 × 64"],
  ]) {
    await openModel(...files);
    await says(id, text);
    expect(await inkOn("overlay")).toBe(true);
  }
});

test("weights in a second file are asked for, and can be added afterwards", async () => {
  const { says, openModel, openMedia } = await openDemo();
  await openModel(upload("tiny.onnx", tinyDetector({ weightsIn: "tiny.onnx.data" })));
  await says("notice", "tiny.onnx.data");
  await openMedia(upload("black.png", await plainPng("black"), "image/png"));
  await openModel(upload("tiny.onnx.data", tinyHead().buffer));
  await says("results", TINY_BOX.join(", "));
});

test("a model's download shows its progress", async () => {
  const model = readFileSync(defaultModel);
  let finish;
  const origin = await serve((_, response) => {
    response
      .writeHead(200, { "Access-Control-Allow-Origin": "*", "Content-Length": model.length })
      .write(model.subarray(0, 300_000));
    finish = () => response.end(model.subarray(300_000));
  });
  const { page, says } = await openDemo();
  await page.getByText("More ways to load").click();
  await page.getByLabel("Model URL").fill(`${origin}/slow.onnx`);
  await page.keyboard.press("Enter");
  await says("busy", /Downloading: 0\.3 of [\d.]+ MB/);
  finish();
  await says("summary", allObjects);
});

describe.skipIf(!hasData)("with real models", () => {
  test("the half-precision refusal has a button that widens the model", async () => {
    const prepare = (page) => page.addInitScript(() => delete globalThis.Float16Array);
    const { says, press, openModel, openMedia, photograph } = await openDemo({ prepare });
    await openMedia(dataFile("images/bus.jpg"));
    await openModel(dataFile("models/yolov8n-seg_fp16.onnx"));
    await says("notice", "Float16Array");
    await photograph("refusal");
    await press("Widen to float32");
    await says("results", "bus");
    await says("session", "Instance masks");
    await photograph("masks");
  });

  test("other tasks, TFLite and a second stage run", async () => {
    const { page, says, openModel, openMedia, photograph } = await openDemo();
    await openMedia(dataFile("images/coco_000000000785_skier.jpg"));
    await openModel(dataFile("models/yolo26n-pose_256_qdq.onnx"));
    await says("results", "person");
    await photograph("pose");

    const classifier = dataFile("models/mobilenet_v1_0.25_128_quant.tflite");
    await openMedia(dataFile("images/coral_parrot.jpg"));
    await openModel(classifier);
    await says("summary", "macaw");
    await openModel(dataFile("models/yolo11n.onnx"));
    await page.getByLabel("Add a classifier").setInputFiles(classifier);
    await says("results", /bird · macaw/);
  });
});
