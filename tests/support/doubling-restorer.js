import { initializer, input, node, onnxModel, output } from "./onnx.js";

/** A restorer with a canvas of 16x16, which makes four pixels of each. */
export function doublingRestorer() {
  const fourCopies = Float32Array.from({ length: 36 }, (_, at) => Number(Math.floor(at / 3) % 3 === at % 3));
  const graph = [
    node("Conv", ["images", "weights"], "copies"),
    node("DepthToSpace", ["copies"], "restored", { blocksize: 2 }),
    initializer("weights", [12, 3, 1, 1], fourCopies),
    input("images", [1, 3, 16, 16]),
    output("restored", [1, 3, 32, 32]),
  ];
  const metadata = {
    schema_version: "1.0",
    model_family: "realesrgan",
    task: "restore",
    names: '{"0": "image"}',
  };
  return onnxModel(graph, { metadata });
}
