// Runs beside vitest's Chromium, for what a page cannot learn of itself.
import { on } from "node:events";

async function usedBytes(send) {
  await send("HeapProfiler.collectGarbage");
  const { usedSize, embedderHeapUsedSize } = await send("Runtime.getHeapUsage");
  return usedSize + embedderHeapUsedSize;
}

async function usedInWorker(session, { targetId }) {
  const { sessionId } = await session.send("Target.attachToTarget", { targetId });
  const bytes = await usedBytes(async (method) => {
    const messages = on(session, "Target.receivedMessageFromTarget");
    await session.send("Target.sendMessageToTarget", {
      sessionId,
      message: JSON.stringify({ id: 1, method }),
    });
    for await (const [{ message }] of messages) {
      const { id, result, error } = JSON.parse(message);
      if (error) throw new Error(error.message);
      if (id) return result;
    }
  });
  await session.send("Target.detachFromTarget", { sessionId });
  return bytes;
}

/**
 * The number of workers, and the heap of the page after a collection. With `withRuntime`, that of the runtime's worker
 * is added, which instruments.js starts from a blob. Helper threads wait inside wasm, and cannot answer.
 */
export async function measureHeap({ page }, withRuntime) {
  const session = await page.context().newCDPSession(page);
  const { targetInfos } = await session.send("Target.getTargets");
  const workers = targetInfos.filter(({ type }) => type === "worker");
  let heapBytes = await usedBytes((method) => session.send(method));
  if (withRuntime) {
    heapBytes += await usedInWorker(
      session,
      workers.find(({ url }) => url.startsWith("blob:")),
    );
  }
  await session.detach();
  return { heapBytes, workers: workers.length };
}
