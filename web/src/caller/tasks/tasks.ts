// The task classes: typed faces of one implementation.

import type { CreateOptions, ModelOptions, ModelSource, TaskName } from "../../shared/types.js";
import { isFileSource } from "../loading/file-source.js";
import { checkOptions, nested, type Rules } from "../options/check.js";
import { CREATE_RULES, labels, MODEL_RULES } from "../options/rules.js";
import type { DetectionWith } from "../results/detection.js";
import type {
  ClassificationResult,
  DetectionResult,
  EdgeResult,
  EmbeddingResult,
  RestorationResult,
  SemanticResult,
} from "../results/results.js";
import { loadModels, type StageRequest } from "./load-model.js";
import { Model } from "./model.js";
import { listOf, Task } from "./task.js";

async function open(requests: StageRequest[], options: CreateOptions): Promise<Model> {
  const loaded = await loadModels(requests, options);
  try {
    return new Model(loaded, options);
  } catch (error) {
    loaded.host.close();
    throw error;
  }
}

const FUSED_RULES: Rules<DetectClassifyOptions> = { ...CREATE_RULES, classifier: nested({ labels }) };
const PAIR_RULES: Rules<DetectClassifyOptions> = { ...CREATE_RULES, classifier: nested(MODEL_RULES) };

function openOne(source: ModelSource, wanted: TaskName | undefined, given?: CreateOptions): Promise<Model> {
  const mayBeFused = !wanted || wanted === "detect-classify";
  const options = checkOptions(given, mayBeFused ? FUSED_RULES : CREATE_RULES);
  return open([{ stage: "main", source, wanted, options }], options);
}

/** Finds objects, as boxes. */
export class Detector extends Task<DetectionResult> {
  readonly task = "detect";

  static async create(model: ModelSource, options?: CreateOptions): Promise<Detector> {
    return new Detector(await openOne(model, "detect", options));
  }
}

/** Finds objects, each with a mask. */
export class Segmenter extends Task<DetectionResult<DetectionWith<"mask">>> {
  readonly task = "segment";

  static async create(model: ModelSource, options?: CreateOptions): Promise<Segmenter> {
    return new Segmenter(await openOne(model, "segment", options));
  }
}

/** Finds objects, each with keypoints. */
export class PoseEstimator extends Task<DetectionResult<DetectionWith<"keypoints">>> {
  readonly task = "pose";

  static async create(model: ModelSource, options?: CreateOptions): Promise<PoseEstimator> {
    return new PoseEstimator(await openOne(model, "pose", options));
  }
}

/** Finds objects, as rotated boxes. */
export class OrientedDetector extends Task<DetectionResult<DetectionWith<"obb">>> {
  readonly task = "obb";

  static async create(model: ModelSource, options?: CreateOptions): Promise<OrientedDetector> {
    return new OrientedDetector(await openOne(model, "obb", options));
  }
}

/** Names what a whole picture shows. */
export class Classifier extends Task<ClassificationResult> {
  readonly task = "classify";

  static async create(model: ModelSource, options?: CreateOptions): Promise<Classifier> {
    return new Classifier(await openOne(model, "classify", options));
  }
}

export interface ModelPair {
  detector: ModelSource;
  classifier: ModelSource;
}

export interface DetectClassifyOptions extends CreateOptions {
  /** The options that describe the classifier; for a fused file, only its `labels`. The others describe the detector. */
  classifier?: ModelOptions;
}

/** Finds objects, then classifies each. It takes one fused file, or the two models. */
export class DetectClassify extends Task<DetectionResult<DetectionWith<"classification">>> {
  readonly task = "detect-classify";
  /** The second stage's class names, by id. */
  readonly classifierLabels = listOf(this.model().vocabulary.classifierNames);

  static async create(
    model: ModelSource | ModelPair,
    given?: DetectClassifyOptions,
  ): Promise<DetectClassify> {
    if (isFileSource(model) || !model)
      return new DetectClassify(await openOne(model, "detect-classify", given));
    const options = checkOptions(given, PAIR_RULES);
    const requests: StageRequest[] = [
      {
        stage: "main",
        source: model.detector,
        wanted: "detect",
        options: { ...options, classifier: undefined },
      },
      {
        stage: "classifier",
        source: model.classifier,
        wanted: "classify",
        options: options.classifier ?? {},
      },
    ];
    return new DetectClassify(await open(requests, options));
  }
}

/** Gives every pixel a class. */
export class SemanticSegmenter extends Task<SemanticResult> {
  readonly task = "semantic";

  static async create(model: ModelSource, options?: CreateOptions): Promise<SemanticSegmenter> {
    return new SemanticSegmenter(await openOne(model, "semantic", options));
  }
}

/** Turns a picture into a vector, for search and clustering. */
export class Embedder extends Task<EmbeddingResult> {
  readonly task = "embed";

  static async create(model: ModelSource, options?: CreateOptions): Promise<Embedder> {
    return new Embedder(await openOne(model, "embed", options));
  }
}

/** Gives every pixel an edge strength. */
export class EdgeDetector extends Task<EdgeResult> {
  readonly task = "edge";

  static async create(model: ModelSource, options?: CreateOptions): Promise<EdgeDetector> {
    return new EdgeDetector(await openOne(model, "edge", options));
  }
}

/** Upscales or cleans a picture of any size. */
export class Restorer extends Task<RestorationResult> {
  readonly task = "restore";

  static async create(model: ModelSource, options?: CreateOptions): Promise<Restorer> {
    return new Restorer(await openOne(model, "restore", options));
  }
}

const FACES = {
  detect: Detector,
  segment: Segmenter,
  pose: PoseEstimator,
  obb: OrientedDetector,
  classify: Classifier,
  "detect-classify": DetectClassify,
  semantic: SemanticSegmenter,
  embed: Embedder,
  edge: EdgeDetector,
  restore: Restorer,
};

/** Any of the task classes. `task` tells which. */
export type AnyTask = (typeof FACES)[TaskName]["prototype"];

/** Opens a model as whichever task it is. */
export async function load(model: ModelSource, options?: CreateOptions): Promise<AnyTask> {
  const opened = await openOne(model, undefined, options);
  return new FACES[opened.vocabulary.task](opened);
}
