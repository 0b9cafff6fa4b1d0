import {
  type EngineName,
  inspectModel,
  type ModelHeader,
  Network,
  type TensorInfo,
  VisionError,
} from "../../index.js";
import { defineCommand, UsageError } from "../command.js";
import { ON_THIS_THREAD } from "../model-flags.js";
import { printJson, printLines, table } from "../terminal.js";

const shortened = (text: string) => (text.length > 100 ? `${text.slice(0, 97)}...` : text);

function tensorRow({ name, type, shape, quantization }: TensorInfo): string[] {
  const scale =
    quantization && `scale ${quantization.scale.toPrecision(6)}, zero point ${quantization.zeroPoint}`;
  return [name, type, `[${shape.map((size) => (size < 0 ? "?" : size)).join(", ")}]`, scale ?? ""];
}

function describe({
  format,
  opsets,
  inputs,
  outputs,
  metadata,
  names,
  halfWeights,
  quantized,
}: ModelHeader): string[] {
  const traits = [
    format === "onnx" ? "ONNX" : "TFLite",
    ...opsets.map(({ domain, version }) => `${domain || "opset"} ${version}`),
    ...(halfWeights ? ["float16 weights"] : []),
    ...(quantized ? ["quantised"] : []),
  ];
  const section = (title: string, rows: string[][]) => (rows.length > 0 ? [title, ...table(rows, "  ")] : []);
  const classes = Object.values(names);
  const facts = Object.entries(metadata).filter(([key]) => key !== "names");
  return [
    traits.join(", "),
    ...section("Inputs", inputs.map(tensorRow)),
    ...section("Outputs", outputs.map(tensorRow)),
    ...section(`Classes (${classes.length})`, classes.length > 0 ? [[shortened(classes.join(", "))]] : []),
    ...section(
      "Metadata",
      facts.map(([key, value]) => [key, shortened(value)]),
    ),
  ];
}

interface EngineChoice {
  /** Undefined where the file does not load at all. */
  engine?: EngineName;
  fallbackReason?: string;
}

/** Loads the file on the builtin engine only, so that nothing else need be installed or started. */
async function chooseEngine(model: string, { format }: ModelHeader): Promise<EngineChoice> {
  try {
    await (await Network.create(model, { ...ON_THIS_THREAD, engine: "builtin", threads: 1 })).dispose();
    return { engine: "builtin" };
  } catch (error) {
    if (!(error instanceof VisionError)) throw error;
    if (error.code !== "engine-unsuitable") return { fallbackReason: error.message };
    const fallbackReason = error.message.replace(`${model}: `, "").replace(/ Leave `engine` out\.$/, "");
    return { engine: format === "onnx" ? "onnxruntime" : "litert", fallbackReason };
  }
}

function describeEngine({ engine, fallbackReason }: EngineChoice, { inputs }: ModelHeader): string[] {
  const isOpen = engine === "builtin" && inputs.some(({ shape }) => shape.includes(-1));
  const remark = isOpen
    ? "It has every operator. The open sizes are checked at the first run."
    : fallbackReason;
  return ["Engine", ...table([[engine ?? "none", remark ?? ""]], "  ")];
}

export const inspect = defineCommand({
  summary: "print a model's inputs, outputs and metadata, and the engine that would run it",
  help: `Usage: saccade inspect MODEL [--json]

Prints the header of an ONNX or TFLite file, given as a path or a URL, and the engine that would run it.
Nothing is run.

  --json          print all of it, as JSON
  --sidecar FILE  a TFLite model's JSON metadata, if it is not beside the model`,
  flags: { json: { type: "boolean" }, sidecar: { type: "string" } },
  async run([model, ...extra], { json, sidecar }) {
    if (!model || extra.length > 0) throw new UsageError("Name one model.");
    const header = await inspectModel(model, { ...ON_THIS_THREAD, sidecar });
    const choice = await chooseEngine(model, header);
    if (json) printJson({ ...header, ...choice });
    else printLines([...describe(header), ...describeEngine(choice, header)]);
    return 0;
  },
});
