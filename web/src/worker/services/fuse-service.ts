import type { FusedFile, FuseJob, ModelFiles, Needs, Role } from "../../shared/jobs.js";
import type { Context } from "../context.js";
import type { ModelFile } from "../core/bindings.js";
import { readModelFiles } from "../models/model-files.js";

declare module "../core/bindings.js" {
  interface CoreModule {
    fuseDetectClassify(detector: ModelFile, classifier: ModelFile, job: FuseJob): FusedFile;
  }
}

/** For a runtime that does one fusion and then ends. */
export function fuseService({ core }: Context) {
  const stages = {} as Record<Role, ModelFile>;
  return {
    async readStage({ role, files }: { role: Role; files: ModelFiles }): Promise<{ needs: Needs } | object> {
      stages[role]?.delete();
      stages[role] = new core.ModelFile();
      const needs = await readModelFiles(core, stages[role], files);
      // A file that needs a sidecar is TFLite, which fusing refuses with a better reason.
      return needs?.weights.length ? { needs } : {};
    },

    fuse: (job: FuseJob) => core.fuseDetectClassify(stages.detector, stages.classifier, job),
  };
}
