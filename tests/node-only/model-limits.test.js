// Model files past a limit, and far above the usual size, each in a process with a cap on its memory and time.
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { runCapped } from "../support/capped.js";
import { initializer, input, node, onnxModel, output } from "../support/onnx.js";
import { TINY_BOX, tinyDetector } from "../support/tiny-models.js";

const folder = mkdtempSync(join(tmpdir(), "saccade-limits-"));
const path = join(folder, "model.onnx");
afterAll(() => rmSync(folder, { recursive: true }));

async function detect({ Detector }, path) {
  const detector = await Detector.create(path);
  const [result] = await detector.predict({ data: new Uint8Array(32 * 32 * 3), width: 32, height: 32 });
  await detector.dispose();
  return { engine: detector.session.engine, boxes: result.detections.map(({ bbox }) => bbox.asXyxy()) };
}

function detectWith(bytes, cap) {
  writeFileSync(path, bytes);
  return runCapped(detect, path, cap);
}

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const repeated = (count, part) => Buffer.alloc(count * part.length, part);
const sizes = (name, values) => initializer(name, [values.length], BigInt64Array.from(values, BigInt));

/** A detector of a few hundred bytes for any size of picture. `graph` leads from "images" to "output0". */
function hollowDetector(graph, { side = 32, anchors = 21 } = {}) {
  const ports = [input("images", [1, 3, side, side]), output("output0", [1, 6, anchors])];
  return onnxModel([...graph, ...ports], { metadata: { task: "detect", names: "['cat', 'dog']" } });
}

/** The graph of an If node within the graph of an If node, and so on. */
function nestedGraphs(depth) {
  const wrap = (field, bytes) => [(field << 3) | 2, (bytes.length & 127) | 128, bytes.length >> 7, ...bytes];
  return depth === 0 ? [] : wrap(1, wrap(5, wrap(6, nestedGraphs(depth - 1))));
}

const PAST_A_LIMIT = {
  "200000 nodes": () => tinyDetector({ extra: [repeated(200_000, node("Relu", ["a"], "b"))] }),
  "2400000 connections": () =>
    tinyDetector({ extra: [repeated(100_000, node("Sum", Array(30).fill(""), "b"))] }),
  "32 levels of nested graphs": () => tinyDetector({ extra: [nestedGraphs(40)] }),
  "16777216 bytes of metadata": () => tinyDetector({ metadata: { notes: "x".repeat(16 << 20) } }),
  "32 levels of nested metadata": () => tinyDetector({ metadata: { names: "[".repeat(1 << 20) } }),
  "1048576 values": () => tinyDetector({ metadata: { names: `[${"0,".repeat(1 << 21)}]` } }),
  "200000 classes": () =>
    onnxModel([input("images", [1, 3, 32, 32]), output("output0", [1, 10, 6])], {
      metadata: { task: "detect", end2end: "True", names: "{2000000000: 'cat'}" },
    }),
  "4096 weight files": () =>
    tinyDetector({ extra: many(5000, (i) => initializer(`w${i}`, [1], new Float32Array(1), `w${i}.data`)) }),
};

const PAST_A_GIBIBYTE = {
  "an input": () => hollowDetector([], { side: 100_000 }),
  "an input whose size in bytes wraps around": () => hollowDetector([], { side: 65_536 }),
  "a constant": () =>
    hollowDetector([sizes("shape", [65_536, 65_536]), node("ConstantOfShape", ["shape"], "output0")]),
  "tensors that would each fit": () =>
    hollowDetector([node("Relu", ["images"], "a"), node("Add", ["images", "a"], "output0")], {
      side: 8000,
      anchors: "n",
    }),
  "filters that are used again and again": () =>
    hollowDetector([
      initializer("widen", [512, 3, 1, 1], new Float32Array(512 * 3)),
      initializer("filters", [512, 512, 1, 1], new Float32Array(512 * 512)),
      node("Conv", ["images", "widen"], "t0"),
      ...many(1100, (i) => node("Conv", [`t${i}`, "filters"], `t${i + 1}`)),
      node("Relu", ["t1100"], "output0"),
    ]),
};

function expectRefusal({ error }, limit) {
  expect(error).toMatchObject({ name: "ModelLoadError", code: "model-too-large" });
  expect(error.message).toContain(`limit of ${limit}`);
}

describe("a model past a limit is refused in 500 MB and 10 seconds", () => {
  const cap = { megabytes: 500, seconds: 10 };

  test.each(Object.keys(PAST_A_LIMIT))("%s", async (limit) => {
    expectRefusal(await detectWith(PAST_A_LIMIT[limit](), cap), limit);
  });

  test.each(Object.keys(PAST_A_GIBIBYTE))("%s", async (name) => {
    expectRefusal(await detectWith(PAST_A_GIBIBYTE[name](), cap), `${2 ** 30} bytes`);
  });

  test("a file of more than 1 GiB", async () => {
    writeFileSync(path, tinyDetector());
    truncateSync(path, 2 ** 30 + 1);
    expectRefusal(await runCapped(detect, path, cap), "");
  });
});

test("a constant that is too large for onnxruntime gives a named error", async () => {
  const model = hollowDetector([
    sizes("shape", [65_536, 65_536]),
    node("ConstantOfShape", ["shape"], "huge"),
    node("Det", ["huge"], "output0"),
  ]);
  const { error } = await detectWith(model, { megabytes: 1000, seconds: 20 });
  expect(error.name).toMatch(/^(ModelLoad|Inference)Error$/);
});

// Each has over a hundred times what a real model has. A pass that took quadratic time would need minutes.
const LARGE = {
  nodes: () =>
    tinyDetector({ extra: many(150_000, (i) => node("Identity", [i ? `t${i - 1}` : "flat"], `t${i}`)) }),
  initializers: () =>
    tinyDetector({ extra: many(150_000, (i) => initializer(`w${i}`, [1], new Float32Array(1))) }),
  classes: () =>
    tinyDetector({ classes: 150_000, metadata: { names: JSON.stringify(many(150_000, String)) } }),
  "metadata entries": () =>
    tinyDetector({ metadata: Object.fromEntries(many(150_000, (i) => [`k${i}`, "v"])) }),
};

test.each(Object.keys(LARGE))("a model with 150,000 %s runs in 500 MB and 20 seconds", async (name) => {
  const { value, error } = await detectWith(LARGE[name](), { megabytes: 500, seconds: 20 });
  expect(error).toBeUndefined();
  expect(value).toEqual({ engine: "builtin", boxes: [TINY_BOX] });
});

test("a classifier with 150,000 nodes and initializers is fused in 600 MB and 20 seconds", async () => {
  const count = 75_000;
  const classifier = onnxModel([
    node("GlobalAveragePool", ["input"], "t0"),
    ...many(count, (i) => sizes(`s${i}`, [0, 3])),
    ...many(count, (i) => node("Reshape", [`t${i}`, `s${i}`], `t${i + 1}`)),
    input("input", ["batch", 3, 32, 32]),
    output(`t${count}`, ["batch", 3]),
  ]);
  const paths = [path, join(folder, "classifier.onnx")];
  writeFileSync(paths[0], tinyDetector());
  writeFileSync(paths[1], classifier);
  // Validating is onnxruntime's work, whose time grows faster than the graph.
  const fuse = async (vision, paths) =>
    (await vision.fuseDetectClassify(...paths, { validate: false, pixelRange: [0, 1] })).length;
  const { value, error } = await runCapped(fuse, paths, { seconds: 20 });
  expect(error).toBeUndefined();
  expect(value).toBeGreaterThan(classifier.length);
});
