// A tiny detector for each engine, and the places where a runtime can run.
import { Detector } from "saccade-vision";
import "saccade-vision/litert";
import { expect, onTestFinished } from "vitest";
import { DETECTOR_SIDECAR, plainPicture, tinyTfliteDetector } from "../support/tflite.js";
import { TINY_BOX, TINY_SIZE, tinyDetector } from "../support/tiny-models.js";

export const PLACES = [
  ["in a worker", { worker: true }],
  ["on the main thread", { worker: false }],
];

const MODELS = { builtin: tinyDetector(), onnxruntime: tinyDetector(), litert: tinyTfliteDetector() };
export const ENGINES = Object.keys(MODELS);
export const WHITE = plainPicture([255, 255, 255], TINY_SIZE, TINY_SIZE);

export function createTiny(engine, options) {
  const sidecar = engine === "litert" ? DETECTOR_SIDECAR : undefined;
  return Detector.create(MODELS[engine], { engine, sidecar, threads: 1, ...options });
}

/** Disposes of the task when the test ends. */
export async function keep(creating) {
  const task = await creating;
  onTestFinished(() => task.dispose());
  return task;
}

export function expectTinyBox([result]) {
  expect([...result.boxes.xyxy].map(Math.round)).toEqual(TINY_BOX);
}
