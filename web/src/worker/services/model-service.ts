import type { DecodeOptions, ModelSpec } from "../../shared/core-values.js";
import { namingImage } from "../../shared/image-errors.js";
import type { ImagePayload } from "../../shared/image-payload.js";
import type { ModelJob, Needs, PredictJob, RawResult, Stage } from "../../shared/jobs.js";
import type { Profile, Session, Speed } from "../../shared/types.js";
import type { Call, Context } from "../context.js";
import { readImage, readImageWithAlpha } from "../images/read-image.js";
import { classifyCrops } from "../models/classify-crops.js";
import { ModelRunner, type Slot } from "../models/model-runner.js";
import { restoreInTiles } from "../models/restore-tiles.js";
import { predictSliced } from "../models/sliced.js";

export function modelService(context: Context) {
  const { core } = context;
  const runners: Partial<Record<Stage, ModelRunner>> = {};
  const slots: Slot[] = [];
  const main = () => runners.main as ModelRunner;
  const restores = () => main().spec.task === "restore";

  async function fillSlot(payload: ImagePayload, index: number): Promise<Slot> {
    slots[index] ??= { image: new core.Image(), into: new core.Prediction() };
    const read = restores() ? readImageWithAlpha : readImage;
    await read(core, payload, slots[index].image);
    return slots[index];
  }

  async function predictAll(
    filled: Slot[],
    { options, tiles }: PredictJob,
    speed: Speed,
    call: Call,
  ): Promise<void> {
    const runner = main();
    if (!tiles && !restores()) await runner.infer(filled, options, speed);
    for (const slot of filled) {
      const picture = { core, call, runner, options, speed, ...slot };
      if (restores()) await restoreInTiles(picture);
      else if (tiles) await predictSliced(picture, tiles);
      if (runners.classifier) await classifyCrops(picture, runners.classifier);
    }
  }

  return {
    async loadModel({
      stage,
      job,
    }: {
      stage: Stage;
      job: ModelJob;
    }): Promise<{ needs: Needs } | { spec: ModelSpec; session: Session }> {
      const runner = new ModelRunner(context, job);
      const needs = await runner.open();
      if (needs) return { needs };
      runners[stage] = runner;
      return { spec: runner.spec, session: runner.session };
    },

    async predict(job: PredictJob, call: Call) {
      const started = performance.now();
      const filled: Slot[] = [];
      for (const [index, payload] of job.images.entries()) {
        const slot = await fillSlot(payload, index).catch((thrown) => {
          throw namingImage(job.first + index, job.total, core.explain(thrown));
        });
        filled.push(slot);
      }
      const speed = { load: performance.now() - started, preprocess: 0, inference: 0, postprocess: 0 };
      await predictAll(filled, job, speed, call);

      const decoded = performance.now();
      const results: RawResult[] = filled.map(({ image, into }) => ({
        size: image.size(),
        speed,
        columns: into.columns(),
      }));
      speed.postprocess += performance.now() - decoded;
      const { session } = main();
      // The page copies its next frame into this buffer, which spares it the cost of fresh memory.
      const spare = job.images.find((payload) => payload.kind === "pixels")?.data;
      return { results, spare, running: { ...session, metadata: undefined } };
    },

    async profile({ image, options }: { image: ImagePayload; options: DecodeOptions }): Promise<Profile> {
      return main().profileImage((await fillSlot(image, 0)).image, options);
    },
  };
}
