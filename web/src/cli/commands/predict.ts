import {
  DetectClassify,
  load,
  loadImage,
  type PredictOptions,
  Restorer,
  type Result,
  type Task,
} from "../../index.js";
import { annotated } from "../annotate.js";
import { defineCommand, type FlagValues, numberFlag, UsageError } from "../command.js";
import { describeResult } from "../describe-result.js";
import {
  DEFAULT_MODEL,
  MODEL_FLAGS,
  MODEL_HELP,
  modelOptions,
  ON_THIS_THREAD,
  pixelOptions,
} from "../model-flags.js";
import { openPictureFolder, type WritePicture } from "../output-files.js";
import { openJsonArray, plain, printError, printLines } from "../terminal.js";

const FLAGS = {
  model: { type: "string", short: "m" },
  classifier: { type: "string" },
  "classifier-labels": { type: "string" },
  "classifier-family": { type: "string" },
  alpha: { type: "string" },
  json: { type: "boolean" },
  out: { type: "string", short: "o" },
  conf: { type: "string" },
  iou: { type: "string" },
  "max-detections": { type: "string" },
  classes: { type: "string" },
  agnostic: { type: "boolean" },
  "top-k": { type: "string" },
  tiles: { type: "boolean" },
  "tile-size": { type: "string" },
  "tile-overlap": { type: "string" },
  ...MODEL_FLAGS,
} as const;

type Flags = FlagValues<typeof FLAGS>;

function predictOptions(flags: Flags): PredictOptions {
  const size = numberFlag("tile-size", flags["tile-size"]);
  const overlap = numberFlag("tile-overlap", flags["tile-overlap"]);
  return {
    confThreshold: numberFlag("conf", flags.conf),
    iouThreshold: numberFlag("iou", flags.iou),
    maxDetections: numberFlag("max-detections", flags["max-detections"]),
    topK: numberFlag("top-k", flags["top-k"]),
    classes: flags.classes?.split(",").map((name) => (/^\s*\d+\s*$/.test(name) ? Number(name) : name.trim())),
    agnostic: flags.agnostic,
    alpha: flags.alpha as PredictOptions["alpha"],
    tiles: flags.tiles || size !== undefined || overlap !== undefined ? { size, overlap } : false,
  };
}

async function openTask(flags: Flags): Promise<Task> {
  const { model = DEFAULT_MODEL, classifier } = flags;
  const options = { ...modelOptions(flags), ...predictOptions(flags) };
  if (!classifier) return load(model, options);
  const second = {
    labels: flags["classifier-labels"],
    family: flags["classifier-family"],
    ...pixelOptions(flags),
  };
  return DetectClassify.create(
    { detector: model, classifier },
    { ...options, ...pixelOptions({}), classifier: second },
  );
}

/** One line that rewrites itself on a terminal. Elsewhere, each status has a line of its own. */
function showStatus(status: string): void {
  if (process.stderr.isTTY)
    process.stderr.write(`\r\x1b[K${plain(status).slice(0, (process.stderr.columns || 80) - 1)}`);
  else if (status) printError(status);
}

async function predictFile(
  task: Task,
  file: string,
  write: WritePicture | undefined,
  alpha: PredictOptions["alpha"],
): Promise<{ result: Result; output?: string }> {
  const onProgress: PredictOptions["onProgress"] = ({ loaded, total }) => {
    if (process.stderr.isTTY) showStatus(`${file}: tile ${loaded} of ${total}`);
  };
  if (!write) return { result: (await task.predict(file, { onProgress }))[0] };
  if (task instanceof Restorer) {
    // It needs the file's alpha, which loadImage has blended away.
    const [result] = await task.predict(file, { onProgress });
    return { result, output: await write(annotated(file, result.image, result)) };
  }
  const pixels = await loadImage(file, { ...ON_THIS_THREAD, alpha });
  const [result] = await task.predict(pixels, { onProgress });
  return { result, output: await write(annotated(file, pixels, result)) };
}

export const predict = defineCommand({
  summary: "run a model on pictures",
  help: `Usage: saccade predict IMAGE... [--model MODEL] [--json] [--out DIR]

Runs a model on each picture, given as a path or a URL. Boxes are [x1, y1, x2, y2] in pixels.
A picture that fails does not stop the others; the exit code is then 1.

  -m, --model MODEL   an ONNX or TFLite file of any task (default: a QR code and barcode detector)
  --classifier MODEL  classify each object that the model finds. It takes --classifier-labels FILE,
                      --classifier-family NAME, and the flags below that say how pixels are prepared
  --json              print one JSON array, with an entry for each picture
  -o, --out DIR       write each picture there, with its result drawn on it
  --conf X, --iou X   thresholds from 0 to 1 (default: those of the model's toolkit)
  --classes A,B       keep only these classes, by name or id
  --max-detections N, --agnostic, --top-k N
  --alpha ignore      do not blend transparent pictures onto white
  --tiles             also look at full-resolution tiles (--tile-size N, --tile-overlap X)

${MODEL_HELP}`,
  flags: FLAGS,
  async run(files, flags) {
    if (files.length === 0) throw new UsageError("Name at least one image.");
    const write = flags.out === undefined ? undefined : await openPictureFolder(flags.out, files);
    const task = await openTask(flags);
    const json = flags.json ? openJsonArray() : undefined;
    const { alpha } = predictOptions(flags);
    let failures = 0;
    for (const [index, file] of files.entries()) {
      if (files.length > 1) showStatus(`[${index + 1}/${files.length}] ${file}`);
      try {
        const { result, output } = await predictFile(task, file, write, alpha).finally(() => showStatus(""));
        if (json) json.add({ file, ...result.toJSON(), output });
        else printLines([...describeResult(file, result), ...(output ? [`  wrote ${output}`] : [])]);
      } catch (error) {
        const { message, code } = error as Error & { code?: string };
        failures++;
        json?.add({ file, error: { code, message } });
        printError(message.includes(file) ? message : `${file}: ${message}`);
      }
    }
    await task.dispose();
    json?.close();
    if (failures > 0 && files.length > 1) printError(`${failures} of ${files.length} pictures failed.`);
    return failures > 0 ? 1 : 0;
  },
});
