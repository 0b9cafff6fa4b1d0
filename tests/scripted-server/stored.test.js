// What earlier releases stored must open whole. These files and values are fixed: never make them again.
import { readFileSync } from "node:fs";
import { load } from "saccade-vision";
import { expect, onTestFinished, test } from "vitest";
import { projectFile } from "../support/env.js";
import { pageOpener } from "../support/page.js";
import { plainPicture } from "../support/tflite.js";
import { TINY_BOX } from "../support/tiny-models.js";

const openPage = await pageOpener();
const stored = (name) => projectFile(`tests/stored/${name}.onnx`);

// Each is tinyDetector() and colourClassifier(), fused with no normalisation and no softmax.
test.each(["batched", "looped-original", "half"])("a fused model of version 1 runs: %s", async (kind) => {
  const pipeline = await load(stored(`fused-1-${kind}`));
  onTestFinished(() => pipeline.dispose());
  expect([pipeline.labels, pipeline.classifierLabels]).toEqual([
    ["cat", "dog"],
    ["red", "green", "blue"],
  ]);
  const [result] = await pipeline.predict(plainPicture([51, 204, 102], 32, 32));
  expect(result.detections).toMatchObject([
    {
      className: "dog",
      confidence: 0.5,
      classification: { className: "green", confidence: expect.closeTo(0.8, 4) },
    },
  ]);
  expect(result.detections[0].bbox.asXyxy()).toEqual(TINY_BOX);
});

test("a model in a cache of version 1 is used, offline and when the server still has it", async () => {
  const { page, server } = await openPage();
  await page.evaluate(
    async (bytes) => {
      const headers = { etag: '"old"', "x-saccade-size": String(bytes.length) };
      const cache = await caches.open("saccade-vision-models-1");
      await cache.put("/m.onnx", new Response(Uint8Array.from(bytes), { headers }));
    },
    [...readFileSync(stored("fused-1-batched"))],
  );
  for (const route of [
    (request) => request.socket.destroy(),
    (_, response) => response.writeHead(200, { ETag: '"old"' }).write("a body that never ends"),
  ]) {
    server.routes["/m.onnx"] = route;
    expect(await page.evaluate(async () => (await saccade.load("/m.onnx")).labels)).toEqual(["cat", "dog"]);
  }
});
