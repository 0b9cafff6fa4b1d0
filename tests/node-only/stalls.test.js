import { setTimeout as sleep } from "node:timers/promises";
import { Detector, loadImage } from "saccade-vision";
import { expect, test } from "vitest";
import { startServer } from "../support/page.js";
import { tinyDetector } from "../support/tiny-models.js";

test("a download that gives no byte for 30 s is an error, and a slow one is not", async () => {
  const { origin, routes, requests } = await startServer();
  const model = tinyDetector();
  const begin = (response) =>
    response.writeHead(200, { "Content-Length": model.length }).write(model.subarray(0, 9));
  routes["/silent"] = () => {};
  routes["/stalls"] = (_, response) => begin(response);
  routes["/slow"] = async (_, response) => {
    begin(response);
    await sleep(16_000);
    response.write(model.subarray(9, 18));
    await sleep(16_000);
    response.end(model.subarray(18));
  };
  const outcomes = await Promise.all(
    [
      Detector.create(`${origin}/silent`),
      Detector.create(`${origin}/stalls`),
      fetch(`${origin}/stalls`).then((response) => Detector.create(response)),
      loadImage(`${origin}/silent`),
      Detector.create(model, { labels: `${origin}/stalls` }),
      Detector.create(`${origin}/slow`).then((detector) => detector.dispose()),
    ].map((call) => call.catch(({ code, message }) => message.includes("nothing for 30 s") && code)),
  );
  expect(outcomes).toEqual([
    "model-stalled",
    "model-stalled",
    "model-stalled",
    "image-stalled",
    "labels-invalid",
    undefined,
  ]);
  await expect
    .poll(() => requests.filter(({ url, socket }) => url !== "/slow" && !socket.destroyed))
    .toEqual([]);
});
