import { importAsset, ownFileInNode } from "../../../shared/assets.js";
import { inNode } from "../../../shared/platform.js";
import type { EngineJob } from "../engine.js";
import { type Engine, openEngine } from "../shared-engine.js";
import { litertMissing } from "./missing.js";

export async function openLitert(job: EngineJob): Promise<Engine> {
  const url = inNode ? ownFileInNode("litert-engine.js") : job.files?.engine;
  if (!url) throw litertMissing(' Then add `import "saccade-vision/litert"` to your app.');
  return openEngine(url, job, async () => {
    const { start } = await importAsset<typeof import("./instance.js")>(url);
    return start(job.files ?? {});
  });
}
