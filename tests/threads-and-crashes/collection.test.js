// Firefox collects a worker that nothing refers to, even while a message from it waits to be delivered.
import { expect, onTestFinished, test } from "vitest";
import { inBrowser } from "../support/env.js";
import { setFaults } from "../support/instruments.js";
import { createTiny, expectTinyBox, keep, WHITE } from "./engines.js";

test.runIf(inBrowser)("onnxruntime's threads start while garbage is collected", async () => {
  await setFaults({ collectAtThreadStart: true });
  onTestFinished(() => setFaults());
  const task = await keep(createTiny("onnxruntime", { threads: 2 }));
  expect(task.session.threads).toBe(2);
  expectTinyBox(await task.predict(WHITE));
});
