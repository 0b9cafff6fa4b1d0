// ONNX models that give seeded outputs whatever they are shown, so that what follows the network can be sized at will.
import { initializer, input, node, onnxModel, output } from "./onnx.js";

/** Numbers from 0 to 1, the same each time. */
export function seeded(seed = 1) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

function constantModel(side, outputs, metadata) {
  const graph = [
    node("GlobalAveragePool", ["images"], "pooled"),
    node("Conv", ["pooled", "none"], "level"),
    node("Flatten", ["level"], "zero"),
    initializer("none", [1, 3, 1, 1], new Float32Array(3)),
    input("images", [1, 3, side, side]),
    ...outputs.flatMap(([shape, values], index) => [
      node("Add", [`values${index}`, "zero"], `output${index}`),
      initializer(`values${index}`, shape, values),
      output(`output${index}`, shape),
    ]),
  ];
  return onnxModel(graph, { metadata });
}

const namesFor = (count) => JSON.stringify({ ...Array.from({ length: count }, (_, id) => `thing ${id}`) });

/** Planes of waves from -1 to 1, which cross each about `waves` times. */
function wavePlanes(count, side, waves) {
  const random = seeded();
  const plane = side * side;
  const values = new Float32Array(count * plane);
  for (let channel = 0; channel < count; channel++) {
    const [across, down] = [0, 1].map(() => ((2 * random() - 1) * 2 * Math.PI * waves) / side);
    const phase = 2 * Math.PI * random();
    for (let at = 0; at < plane; at++)
      values[channel * plane + at] = Math.sin((at % side) * across + Math.floor(at / side) * down + phase);
  }
  return [[1, count, side, side], values];
}

const SIDE = 640;
const PROTOTYPES = 32;

/** An Ultralytics head in which `objects` anchors pass. Their boxes are about `size` of the 640 pixels across. */
export function crowdedModel({ task = "detect", objects, anchors = 8400, classes = 80, size = 30 }) {
  const random = seeded();
  const extras = { detect: 0, obb: 1, segment: PROTOTYPES }[task];
  const head = new Float32Array((4 + classes + extras) * anchors);
  for (let anchor = 0; anchor < objects; anchor++) {
    // The middle rows, which a wide picture covers too.
    const box = [
      SIDE * random(),
      SIDE * (0.25 + random() / 2),
      size * (0.5 + random()),
      size * (0.5 + random()),
    ];
    for (const [row, value] of box.entries()) head[row * anchors + anchor] = value;
    head[(4 + (anchor % classes)) * anchors + anchor] = 0.3 + 0.7 * random();
    for (let extra = 0; extra < extras; extra++)
      head[(4 + classes + extra) * anchors + anchor] = 2 * random() - 1;
  }
  const outputs = [[[1, head.length / anchors, anchors], head]];
  if (task === "segment") outputs.push(wavePlanes(PROTOTYPES, SIDE / 4, 4));
  return constantModel(SIDE, outputs, {
    author: "Ultralytics",
    task,
    stride: "32",
    names: namesFor(classes),
  });
}

/** A LibreYOLO model for a whole picture. With no `waves`, its map is flat. */
export function pictureModel(task, { classes = 19, waves = 8 } = {}) {
  const [family, side, values] = {
    classify: () => ["resnet", 224, [[1, classes], Float32Array.from({ length: classes }, seeded())]],
    semantic: () => ["pidnet", 1024, wavePlanes(classes, 128, waves)],
    embed: () => ["dinov2", 224, [[1, 384], Float32Array.from({ length: 384 }, seeded())]],
    edge: () => ["teed", 352, wavePlanes(1, 352, waves)],
    restore: () => ["realesrgan", 256, wavePlanes(3, 512, waves)],
  }[task]();
  const names = namesFor(task === "classify" || task === "semantic" ? classes : 1);
  return constantModel(side, [values], { schema_version: "1.0", model_family: family, task, names });
}
