import { inspectModel, type ModelHeader, type TensorInfo } from "../../index.js";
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

export const inspect = defineCommand({
  summary: "print a model's inputs, outputs and metadata",
  help: `Usage: saccade inspect MODEL [--json]

Prints the header of an ONNX or TFLite file, given as a path or a URL. Nothing is run.

  --json          print all of it, as JSON
  --sidecar FILE  a TFLite model's JSON metadata, if it is not beside the model`,
  flags: { json: { type: "boolean" }, sidecar: { type: "string" } },
  async run([model, ...extra], { json, sidecar }) {
    if (!model || extra.length > 0) throw new UsageError("Name one model.");
    const header = await inspectModel(model, { ...ON_THIS_THREAD, sidecar });
    if (json) printJson(header);
    else printLines(describe(header));
    return 0;
  },
});
