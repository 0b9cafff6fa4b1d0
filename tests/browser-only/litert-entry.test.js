import { load } from "saccade-vision";
import { expect, test } from "vitest";
import { placement } from "../support/env.js";
import { COLOUR_SIDECAR, colourMeans } from "../support/tflite.js";

test("a TFLite model asks for the package and its entry point, and runs once that is imported", async () => {
  const open = () => load(colourMeans(), { ...placement, sidecar: COLOUR_SIDECAR });
  await expect(open()).rejects.toThrow(/npm install @litertjs\/core.*import "saccade-vision\/litert"/);
  await import("saccade-vision/litert");
  const task = await open();
  expect(task.session.engine).toBe("litert");
  await task.dispose();
});
