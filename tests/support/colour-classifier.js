// An ONNX classifier whose three scores are its input's mean red, green and blue.
import { input, node, onnxModel, output } from "./onnx.js";

/** `side` and `batch` are numbers, or names for dynamic axes. `pool` is the operator that takes the mean. `family` goes into the metadata, unless it is null. */
export function colourClassifier({
  side = 32,
  batch = 1,
  channels = 3,
  opset = 17,
  pool = "GlobalAveragePool",
  softmax = false,
  family = "imagenet",
  metadata,
} = {}) {
  const graph = [
    node(pool, ["input"], "means"),
    node("Flatten", ["means"], softmax ? "logits" : "output"),
    ...(softmax ? [node("Softmax", ["logits"], "output")] : []),
    input("input", [batch, channels, side, side]),
    output("output", [batch, channels]),
  ];
  const names = JSON.stringify(["red", "green", "blue"].slice(0, channels));
  return onnxModel(graph, { opset, metadata: { names, model_family: family ?? undefined, ...metadata } });
}
