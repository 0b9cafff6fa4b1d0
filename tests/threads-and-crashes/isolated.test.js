// What the suites leave out, as their pages are not cross-origin isolated.
import { Detector } from "saccade-vision";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { defaultModel, inBrowser, samplePicture } from "../support/env.js";
import { expectSampleObjects } from "../support/sample.js";
import { createTiny, ENGINES, expectTinyBox, keep, PLACES, WHITE } from "./engines.js";

describe.for(PLACES)("%s", ([, place]) => {
  test.for(["builtin", "onnxruntime"])("%s detects on two threads", async (engine) => {
    const task = await keep(Detector.create(defaultModel, { ...place, engine, threads: 2 }));
    expect(task.session).toMatchObject({ engine, threads: 2 });
    expectSampleObjects((await task.predict(samplePicture))[0].detections);
  });

  test("each task on onnxruntime has the threads that it asks for", async () => {
    for (const threads of [1, 2, 1]) {
      const task = await keep(createTiny("onnxruntime", { ...place, threads }));
      expect(task.session.threads).toBe(threads);
      expectTinyBox(await task.predict(WHITE));
    }
  });

  describe("a timer's abort", () => {
    test("ends a batch", async () => {
      const task = await keep(createTiny("builtin", place));
      const batch = task.predict(Array(2000).fill(WHITE), { signal: AbortSignal.timeout(1) });
      await expect(batch).rejects.toMatchObject({ name: "TimeoutError" });
      expectTinyBox(await task.predict(WHITE));
    });

    test("ends a stream whose frames are always ready", async () => {
      const task = await keep(createTiny("builtin", place));
      let left = 20_000;
      async function* frames() {
        while (--left > 0) yield WHITE;
      }
      for await (const result of task.stream(frames(), { signal: AbortSignal.timeout(20) }))
        expectTinyBox([result]);
      expect(left).toBeGreaterThan(0);
    });
  });

  test.for(ENGINES)(
    "two tasks on %s take overlapping calls, and one is disposed meanwhile",
    async (engine) => {
      const [kept, dropped] = await Promise.all([keep(createTiny(engine, place)), createTiny(engine, place)]);
      const calls = [kept, dropped].map((task) =>
        Promise.allSettled(Array.from({ length: 10 }, () => task.predict(WHITE))),
      );
      await kept.predict(WHITE);
      await dropped.dispose();
      for (const { value } of await calls[0]) expectTinyBox(value);
      for (const { value, reason } of await calls[1])
        value ? expectTinyBox(value) : expect(reason.code).toBe("disposed");
      expectTinyBox(await kept.predict(WHITE));
    },
  );

  test("what `onProgress` throws rejects its call, and the task works on", async () => {
    const error = new Error("from the app");
    const onProgress = () => {
      throw error;
    };
    await expect(Detector.create(defaultModel, { ...place, onProgress })).rejects.toBe(error);
    const task = await keep(createTiny("builtin", place));
    await expect(task.predict(samplePicture, { tiles: { size: 320 }, onProgress })).rejects.toBe(error);
    expectTinyBox(await task.predict(WHITE));
  });
});

test.runIf(inBrowser)("a model that was used opens offline", async () => {
  const url = `${defaultModel}?offline`;
  await keep(Detector.create(url));
  const offline = vi.spyOn(globalThis, "fetch").mockRejectedValue(new TypeError("offline"));
  onTestFinished(() => offline.mockRestore());
  const task = await keep(Detector.create(url));
  await expect(Detector.create(url, { cache: false })).rejects.toMatchObject({ code: "model-unreachable" });
  offline.mockRestore();
  expectSampleObjects((await task.predict(samplePicture))[0].detections);
});
