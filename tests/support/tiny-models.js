// Small ONNX detectors with known outputs.
import { FLOAT16, FLOAT32, initializer, input, node, onnxModel, output } from "./onnx.js";

export { withMetadata } from "./onnx.js";

export const TINY_SIZE = 32;
export const TINY_PICTURE = {
  data: new Uint8Array(TINY_SIZE * TINY_SIZE * 3),
  width: TINY_SIZE,
  height: TINY_SIZE,
};
export const TINY_BOX = [4, 8, 20, 16];
const ANCHORS = 21;

/** A head with one object: TINY_BOX, of the last class, at a score of 0.5. */
export function tinyHead({ classes = 2, anchors = ANCHORS } = {}) {
  const head = new Float32Array((4 + classes) * anchors);
  for (const [row, entry] of [12, 12, 16, 8].entries()) head[row * anchors + 3] = entry;
  head[(3 + classes) * anchors + 3] = 0.5;
  return head;
}

/**
 * A detector that gives `head` for any picture. `weightsIn` names a second file that holds that head.
 * With `op: "Det"` in the graph, the builtin engine cannot run it. `extra` is added to the graph.
 */
export function tinyDetector({
  halfInput,
  halfOutput,
  weightsIn,
  op = "Sigmoid",
  metadata,
  classes = 2,
  size: [height, width] = [TINY_SIZE, TINY_SIZE],
  anchors = (ANCHORS * height * width) / TINY_SIZE ** 2,
  head = tinyHead({ classes, anchors }),
  extra = [],
} = {}) {
  const shape = [1, 4 + classes, anchors];
  const halfHead = head instanceof Uint16Array;
  const graph = [
    node("Cast", ["images"], "wide", { to: FLOAT32 }),
    node("GlobalAveragePool", ["wide"], "pooled"),
    node("Conv", ["pooled", "sum"], "level"),
    node("Flatten", ["level"], "flat"),
    node(op, ["flat"], "bent"),
    node("Mul", ["flat", "bent"], "zero"),
    ...(halfHead ? [node("Cast", ["zero"], "halfZero", { to: FLOAT16 })] : []),
    node("Add", ["head", halfHead ? "halfZero" : "zero"], "result"),
    node("Cast", ["result"], "output0", { to: halfOutput ? FLOAT16 : FLOAT32 }),
    initializer("sum", [1, 3, 1, 1], new Float32Array(3)),
    initializer("head", shape, head, weightsIn),
    ...extra,
    input("images", [1, 3, height, width], halfInput ? FLOAT16 : FLOAT32),
    output("output0", shape, halfOutput ? FLOAT16 : FLOAT32),
  ];
  const ultralytics = { author: "Ultralytics", task: "detect", stride: "32", imgsz: `[${height}, ${width}]` };
  return onnxModel(graph, { metadata: { ...ultralytics, names: "{0: 'cat', 1: 'dog'}", ...metadata } });
}
