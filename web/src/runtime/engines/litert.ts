import { importAsset, ownFileInNode } from "../../assets.js";
import { litertMissing } from "../../litert/missing.js";
import { inNode } from "../../platform.js";
import type { EngineJob } from "./engine.js";
import { type Engine, openEngine } from "./shared-engine.js";

export async function openLitert(job: EngineJob): Promise<Engine> {
  const url = inNode ? ownFileInNode("litert-engine.js") : job.files?.engine;
  if (!url) throw litertMissing(' Then add `import "saccade-vision/litert"` to your app.');
  return openEngine(url, job, async () => {
    const { start } = await importAsset<typeof import("../../litert-engine.js")>(url);
    return start(job.files ?? {});
  });
}
