import { expect, test } from "vitest";
import { COLOUR_SIDECAR, colourMeansWithScatter } from "../../support/tflite.js";
import { TINY_BOX, TINY_SIZE, tinyDetector } from "../../support/tiny-models.js";

export async function plainPng(color) {
  const canvas = (await import("@napi-rs/canvas")).createCanvas(TINY_SIZE, TINY_SIZE);
  Object.assign(canvas.getContext("2d"), { fillStyle: color }).fillRect(0, 0, TINY_SIZE, TINY_SIZE);
  return canvas.encode("png");
}

/** Gives a page a `probe` that runs in the service worker at `url`. */
export function probeInServiceWorker(page, url, type) {
  return page.evaluate(
    ([url, type]) => {
      globalThis.probe = async (job) => {
        const { serviceWorker } = navigator;
        await serviceWorker.register(url, { type });
        (await serviceWorker.ready).active.postMessage(job);
        return new Promise((resolve) => {
          serviceWorker.onmessage = ({ data }) => resolve(data);
        });
      };
    },
    [url, type],
  );
}

/** The tests of an app that imports the optional entry points. `open` resolves to its page. */
export function testOptionalEntries(open) {
  test("the webgpu entry works", async () => {
    const files = { model: tinyDetector(), picture: await plainPng("black") };
    const { error, session, result } = await (await open()).probe({ providers: ["webgpu"] }, files);
    expect(error).toBeUndefined();
    expect([session.provider, Object.values(result.detections[0].bbox)]).toEqual(["webgpu", TINY_BOX]);
  });

  test("the litert entry works", async () => {
    const files = { model: colourMeansWithScatter(), picture: await plainPng("red") };
    const { error, session, result } = await (await open()).probe({ sidecar: COLOUR_SIDECAR }, files);
    expect(error).toBeUndefined();
    expect([session.engine, result.className]).toEqual(["litert", "red"]);
  });
}
