// What is particular to a runtime on one of Node's worker threads.
import { openAsBlob } from "node:fs";
import { Detector, InferenceError } from "saccade-vision";
import { expect, onTestFinished, test } from "vitest";
import { defaultModel, samplePicture } from "../support/env.js";
import { killWorker, nodeWorkers } from "../support/instruments.js";
import { expectSampleObjects, rejection } from "../support/sample.js";
import { createTiny, expectTinyBox, keep, WHITE } from "./engines.js";

const workerCount = () => expect.poll(() => nodeWorkers.size, { timeout: 30_000 });

test("a task has a worker by default, and none with `worker: false`", async () => {
  await keep(createTiny("builtin", { worker: false }));
  expect(nodeWorkers.size).toBe(0);
  const task = await createTiny("builtin");
  expect(nodeWorkers.size).toBe(1);
  await task.dispose();
  await workerCount().toBe(0);
});

test("a task that is dropped without `dispose` finishes its call, and then gives up its worker", async () => {
  const collecting = setInterval(gc, 20);
  onTestFinished(() => clearInterval(collecting));
  const [result] = await (await Detector.create(defaultModel)).predict(samplePicture);
  expectSampleObjects(result.detections);
  await workerCount().toBe(0);
});

test.for(["exit", "throw"])(
  "when the worker ends by %s, pending calls reject, and the next works",
  async (how) => {
    const task = await keep(createTiny("builtin"));
    killWorker(how);
    for (const error of await Promise.all([task.predict(WHITE), task.predict(WHITE)].map(rejection))) {
      expect(error).toBeInstanceOf(InferenceError);
      expect(error.code).toBe("worker-died");
    }
    expectTinyBox(await task.predict(WHITE));
  },
);

test("a Blob that is backed by a file reaches the worker, also as a slice or a File", async () => {
  const task = await keep(Detector.create(await openAsBlob(defaultModel)));
  const backed = await openAsBlob(samplePicture);
  for (const picture of [backed, backed.slice(), new File([backed], "a.jpg")])
    expectSampleObjects((await task.predict(picture))[0].detections);
});
