import { load } from "saccade-vision";
import { expect, test } from "vitest";
import { placement } from "../support/env.js";
import { COLOUR_SIDECAR, colourMeans, colourMeansWithScatter } from "../support/tflite.js";

async function engineFor(model) {
  const task = await load(model, { ...placement, sidecar: COLOUR_SIDECAR });
  await task.dispose();
  return task.session.engine;
}

test("only a TFLite model that the builtin engine refuses asks for LiteRT.js and its entry point", async () => {
  expect(await engineFor(colourMeans())).toBe("builtin");
  await expect(engineFor(colourMeansWithScatter())).rejects.toThrow(
    /builtin engine cannot.*npm install @litertjs\/core.*import "saccade-vision\/litert"/,
  );
  await import("saccade-vision/litert");
  expect(await engineFor(colourMeansWithScatter())).toBe("litert");
  expect(await engineFor(colourMeans())).toBe("builtin");
});
