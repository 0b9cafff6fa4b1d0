import { hasFloat16Array, inspectModel, load, Network, VisionError } from "saccade-vision";
import "saccade-vision/litert";
import { describe, expect, onTestFinished, test } from "vitest";
import { defaultModel, placement, samplePicture } from "../support/env.js";
import {
  BOOL,
  FLOAT16,
  FLOAT32,
  FLOAT64,
  INT8,
  INT32,
  INT64,
  initializer,
  input,
  node,
  onnxModel,
  output,
  UINT8,
} from "../support/onnx.js";
import { rejection } from "../support/sample.js";
import { colourMeans, colourMeansWithScatter, pixelRepeater, plainPicture } from "../support/tflite.js";

async function open(model, options) {
  const network = await Network.create(model, { ...placement, threads: 1, ...options });
  onTestFinished(() => network.dispose());
  return network;
}

const floats = (values, dims = [values.length]) => ({ data: Float32Array.from(values), dims });
const longs = (values, dims = [values.length]) => ({ data: BigInt64Array.from(values, BigInt), dims });

/** `y = x + x` for a type, or `y = x` as another type. */
const doubler = (shape, type) =>
  onnxModel([node("Add", ["x", "x"], "y"), input("x", shape, type), output("y", shape, type)]);
const caster = (shape, from, to) =>
  onnxModel([node("Cast", ["x"], "y", { to }), input("x", shape, from), output("y", shape, to)]);

const sumAndDifference = onnxModel([
  node("Add", ["a", "b"], "sum"),
  node("Sub", ["a", "b"], "difference"),
  input("a", [2, "n"]),
  input("b", [1]),
  output("sum", [2, "n"]),
  output("difference", [2, "n"]),
]);
const TWO_INPUTS = { a: floats([1, 2, 3, 4], [2, 2]), b: floats([10]) };

describe.each(["builtin", "onnxruntime"])("tensors on %s", (engine) => {
  test("go in and come out by name, at any size that the file leaves open", async () => {
    const network = await open(sumAndDifference, { engine });
    const { inputs, outputs } = await inspectModel(sumAndDifference, placement);
    expect([network.inputs, network.outputs]).toEqual([inputs, outputs]);
    const first = await network.run({ b: TWO_INPUTS.b, a: TWO_INPUTS.a });
    const second = await network.run({ a: floats([1, 2, 3, 4, 5, 6], [2, 3]), b: floats([1]) });
    expect(first).toEqual({
      sum: floats([11, 12, 13, 14], [2, 2]),
      difference: floats([-9, -8, -7, -6], [2, 2]),
    });
    expect(second.sum).toEqual(floats([2, 3, 4, 5, 6, 7], [2, 3]));
    expect(network.session).toMatchObject({ engine, provider: "wasm", fallbackReason: undefined });
  });

  test("are taken at the call, also from a part of a buffer", async () => {
    const network = await open(doubler([2]), { engine });
    const data = new Float32Array(4).subarray(1, 3);
    const dims = [2];
    const calls = [1, 2, 3].map((value) => network.run({ x: { data: data.fill(value), dims } }));
    data.fill(0);
    dims[0] = 7;
    expect((await Promise.all(calls)).map(({ y }) => y)).toEqual([2, 4, 6].map((y) => floats([y, y])));
    expect(data.length).toBe(2);
  });

  test.each([
    ["int64", INT64, BigInt64Array.of(-3n, 0n, 2n ** 23n)],
    ["int32", INT32, Int32Array.of(-3, 0, 2 ** 23)],
    ["uint8", UINT8, Uint8Array.of(3, 0, 255)],
    ["int8", INT8, Int8Array.of(-128, 0, 127)],
    ["bool", BOOL, Uint8Array.of(1, 0, 1)],
  ])("keep the type %s", async (_, type, data) => {
    const graph = [node("Identity", ["x"], "same"), node("Cast", ["x"], "real", { to: FLOAT32 })];
    const model = onnxModel([
      ...graph,
      input("x", [3], type),
      output("same", [3], type),
      output("real", [3]),
    ]);
    const x = { data, dims: [3] };
    expect(await (await open(model, { engine })).run({ x })).toEqual({
      same: x,
      real: floats(Array.from(data, Number)),
    });
  });

  test("of integers are whole however large a cast from floats makes them", async () => {
    const { y } = await (await open(caster([2], FLOAT32, INT64), { engine })).run({
      x: floats([-2.5, 2 ** 40]),
    });
    expect(y).toEqual(longs([-2, 2 ** 40]));
  });

  test("count any byte but 0 as true", async () => {
    const network = await open(caster([3], BOOL, FLOAT32), { engine });
    expect((await network.run({ x: { data: Uint8Array.of(0, 1, 255), dims: [3] } })).y).toEqual(
      floats([0, 1, 1]),
    );
  });

  test("in float16 are floats, with or without a Float16Array", async () => {
    const network = await open(doubler([2], FLOAT16), { engine });
    const forms = [Float32Array.of(0.5, -2), Uint16Array.of(0x3800, 0xc000)];
    if (hasFloat16Array()) forms.push(Float16Array.of(0.5, -2));
    for (const data of forms)
      expect((await network.run({ x: { data, dims: [2] } })).y).toEqual(floats([1, -4]));
  });

  test("that a graph quantises are real values", async () => {
    const model = onnxModel([
      node("QuantizeLinear", ["x", "scale", "zero"], "y"),
      initializer("scale", [], Float32Array.of(0.5)),
      initializer("zero", [], Int8Array.of(10)),
      input("x", [3]),
      output("y", [3], INT8),
    ]);
    expect((await (await open(model, { engine })).run({ x: floats([0.6, -1.4, 99]) })).y).toEqual(
      floats([0.5, -1.5, 58.5]),
    );
  });

  test("may have no axes", async () => {
    expect((await (await open(doubler([]), { engine })).run({ x: floats([4], []) })).y).toEqual(
      floats([8], []),
    );
  });

  test.each(["__proto__", "constructor", "data"])("may be named %s", async (name) => {
    const from = await open(onnxModel([node("Neg", [name], "y"), input(name, [1]), output("y", [1])]), {
      engine,
    });
    expect((await from.run({ [name]: floats([2]) })).y).toEqual(floats([-2]));
    expect((await rejection(from.run({}))).message).toContain(`"${name}" is missing`);
    const to = await open(onnxModel([node("Neg", ["x"], name), input("x", [1]), output(name, [1])]), {
      engine,
    });
    expect(Object.entries(await to.run({ x: floats([2]) }))).toEqual([[name, floats([-2])]]);
  });

  test("come from weights in a second file", async () => {
    const weights = Float32Array.of(1, 2);
    const graph = [node("Add", ["x", "w"], "y"), initializer("w", [2], weights, "w.data")];
    const model = onnxModel([...graph, input("x", [2]), output("y", [2])]);
    const network = await open(model, { engine, externalData: weights });
    expect((await network.run({ x: floats([1, 1]) })).y).toEqual(floats([2, 3]));
  });
});

describe.each(["builtin", "litert"])("TFLite's tensors on %s", (engine) => {
  test.each([
    ["int8", Int8Array, -10, [-10, -9, -13, 127]],
    ["uint8", Uint8Array, 118, [118, 119, 115, 255]],
  ])("in %s are real values, or its own integers", async (type, Integers, zeroPoint, stored) => {
    const network = await open(pixelRepeater(2, 1, { type, input: { scale: 0.5, zeroPoint } }), { engine });
    const dims = [1, 2, 2, 3];
    const thrice = (values) => values.flatMap((value) => [value, value, value]);
    const expected = { out: floats(thrice([0, 0.5, -1.5, 68.5]), dims) };
    expect(await network.run({ in: floats(thrice([0.2, 0.3, -1.4, 1000]), dims) })).toEqual(expected);
    expect(await network.run({ in: { data: Integers.from(thrice(stored)), dims } })).toEqual(expected);
    expect(network.session.engine).toBe(engine);
  });

  test("are filled from a picture, on the input's own steps", async () => {
    const model = pixelRepeater(2, 1, { type: "int8", input: { scale: 1 / 128, zeroPoint: 0 } });
    const network = await open(model, { engine, pixelRange: [-1, 1] });
    const { out } = await network.run(plainPicture([0, 200, 255]));
    expect([...out.data.slice(-3)]).toEqual([-1, Math.round((200 / 127.5 - 1) * 128) / 128, 127 / 128]);
  });

  test("take the normalisation that the file states", async () => {
    const model = colourMeans({ normalization: { mean: [10, 20, 30], std: [2] } });
    const { out } = await (await open(model, { engine, resize: "stretch" })).run(plainPicture([12, 24, 36]));
    expect(out).toEqual(floats([1, 2, 3], [1, 3]));
  });
});

describe.each(["builtin", "onnxruntime"])("a picture on %s", (engine) => {
  // A red pixel, and a blue one with some green.
  const picture = { data: Uint8Array.of(255, 0, 0, 0, 51, 255), width: 2, height: 1 };
  const rounded = ({ data }) => Array.from(data, (value) => Math.round(value * 500) / 1000);

  test.each([
    [[1, 3, 1, 2], { resize: "stretch" }, [1, 0, 0, 0.2, 0, 1]],
    [[1, 3, 1, 2], { colorOrder: "bgr", pixelRange: [0, 255] }, [0, 255, 0, 51, 255, 0]],
    [[1, 3, 1, 2], { pixelRange: [-1, 1] }, [1, -1, -1, -0.6, -1, 1]],
    [[1, 3, 1, 2], { mean: [1, 0, 0], std: [1, 0.5, 2] }, [0, -1, 0, 0.4, 0, 0.5]],
    [["n", 3, "h", "w"], { resize: "stretch", inputSize: [2, 1] }, [1, 0, 0, 0.2, 0, 1]],
    [[2, 3, 1, 2], { resize: "stretch" }, [1, 0, 0, 0.2, 0, 1, 0, 0, 0, 0, 0, 0]],
    [
      [1, 2, 2, 3],
      { resize: "letterbox-top-left", pixelRange: [0, 255] },
      [255, 0, 0, 0, 51, 255, ...Array(6).fill(114)],
    ],
  ])("is prepared for %j by %j", async (shape, options, expected) => {
    const network = await open(doubler(shape), { engine, ...options });
    expect(rounded((await network.run(picture)).y)).toEqual(expected);
    expect(network.session.engine).toBe(engine);
  });

  test("takes turns with tensors of other sizes", async () => {
    const network = await open(doubler(["n", 3, "h", "w"]), { engine, resize: "stretch", inputSize: [2, 1] });
    const values = Array.from({ length: 24 }, (_, index) => index);
    for (let round = 0; round < 2; round++) {
      expect(rounded((await network.run({ x: floats(values, [2, 3, 2, 2]) })).y)).toEqual(values);
      expect((await network.run(picture)).y.dims).toEqual([1, 3, 1, 2]);
    }
  });

  test("is blended onto white, unless its alpha is to be ignored", async () => {
    const network = await open(doubler([1, 3, 1, 2]), { engine, resize: "stretch" });
    const clear = { data: Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 255), width: 2, height: 1 };
    expect(rounded((await network.run(clear)).y)).toEqual([1, 0, 1, 0, 1, 0]);
    expect(rounded((await network.run(clear, { alpha: "ignore" })).y)).toEqual([0, 0, 0, 0, 0, 0]);
  });

  test("from a file gives the scores that a task finds", async () => {
    const task = await load(defaultModel, { ...placement, engine });
    onTestFinished(() => task.dispose());
    const [{ detections }] = await task.predict(samplePicture);
    const [{ data, dims }] = Object.values(
      await (await open(defaultModel, { engine, resize: "letterbox" })).run(samplePicture),
    );
    const best = data.subarray(4 * dims[2]).reduce((most, score) => Math.max(most, score));
    expect(best).toBeCloseTo(detections[0].confidence, 4);
  });
});

describe("a picture is refused", () => {
  test.each([
    ["with no pixel options", doubler([1, 3, 2, 2]), "model-ambiguous", /`create`.*`pixelRange`/],
    ["for several inputs", sumAndDifference, "input-unsupported", /has 2: "a", "b"/],
  ])("%s, by run", async (_, model, code, message) => {
    const error = await rejection((await open(model)).run(plainPicture([1, 2, 3])));
    expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  });

  test.each([
    ["for several inputs", sumAndDifference, {}, "input-unsupported"],
    ["for an input that is no image", doubler([4]), {}, "model-unsupported"],
    ["for an open size", doubler([1, 3, "h", "w"]), {}, "input-size-needed"],
    ["for another size", doubler([1, 3, 2, 2]), { inputSize: 4 }, "input-size-fixed"],
  ])("%s, by create", async (_, model, options, code) => {
    expect((await rejection(open(model, { resize: "stretch", ...options }))).code).toBe(code);
  });
});

test("bad tensors are named, and the network works on", async () => {
  const network = await open(sumAndDifference);
  const { a, b } = TWO_INPUTS;
  for (const [given, message] of [
    [undefined, /inputs are "a", "b"/],
    [[a, b], /by their names/],
    [a, /by their names/],
    [{ a }, /"b" is missing/],
    [{ a, b, c: b }, /no input "c"/],
    [{ a, b: b.data }, /"b" must be \{ data, dims \}/],
    [{ a, b: { data: [1], dims: [1] } }, /must be Float32Array, not Array/],
    [{ a, b: longs([1]) }, /is float32.*not BigInt64Array/],
    [{ a, b: { ...b, dims: 1 } }, /array of sizes/],
    [{ a, b: { ...b, dims: [-1, -1] } }, /array of sizes/],
    [{ a, b: { ...b, dims: [1n] } }, /array of sizes/],
    [{ a: floats([1, 2, 3], [2, 2]), b }, /make 4 values.*has 3/],
    [{ a: floats([1, 2, 3, 4], [1, 4]), b }, /"a" are \[1,4\].*takes \[2,\?\]/],
    [{ a: floats([1, 2]), b }, /"a" are \[2\]/],
  ]) {
    const error = await rejection(network.run(given));
    expect(error).toBeInstanceOf(VisionError);
    expect(error).toMatchObject({ code: "tensor-invalid", message: expect.stringMatching(message) });
  }
  expect((await network.run(TWO_INPUTS)).sum.data[0]).toBe(11);
  expect(network.session.engine).toBe("builtin");
});

describe("what the builtin engine cannot do", () => {
  test("is an operator, which goes to the format's own engine", async () => {
    const onnx = await open(onnxModel([node("Det", ["x"], "y"), input("x", [2, 2]), output("y", [])]));
    expect(onnx.session).toMatchObject({
      engine: "onnxruntime",
      fallbackReason: expect.stringContaining("Det"),
    });
    expect((await onnx.run({ x: floats([2, 0, 0, 3], [2, 2]) })).y).toEqual(floats([6], []));

    const tflite = await open(colourMeansWithScatter(), { pixelRange: [0, 255] });
    expect(tflite.session).toMatchObject({
      engine: "litert",
      fallbackReason: expect.stringContaining("builtin"),
    });
    expect((await tflite.run(plainPicture([1, 2, 3]))).out).toEqual(floats([1, 2, 3], [1, 3]));
  });

  test("is float64, which keeps its digits", async () => {
    const network = await open(doubler([1], FLOAT64));
    const { y } = await network.run({ x: { data: Float64Array.of(0.1), dims: [1] } });
    expect([network.session.engine, y.data]).toEqual(["onnxruntime", Float64Array.of(0.2)]);
  });

  const onLongs = (op, inputs) =>
    onnxModel([node(op, inputs, "y"), input("x", [1], INT64), output("y", [1], INT64)]);

  test("is a large integer that the graph makes, which stays exact", async () => {
    expect((await (await open(onLongs("Mul", ["x", "x"]))).run({ x: longs([5001]) })).y).toEqual(
      longs([25010001]),
    );
  });

  test.each([2n ** 24n + 1n, -(2n ** 53n) - 1n])(
    "is an input of %i, which moves it to another engine",
    async (large) => {
      const model = onLongs("Identity", ["x"]);
      const network = await open(model);
      expect((await network.run({ x: longs([2]) })).y).toEqual(longs([2]));
      expect(network.session.engine).toBe("builtin");
      expect((await network.run({ x: longs([large]) })).y).toEqual(longs([large]));
      expect(network.session).toMatchObject({
        engine: "onnxruntime",
        fallbackReason: expect.stringContaining("whole numbers"),
      });

      const named = await open(model, { engine: "builtin" });
      expect((await rejection(named.run({ x: longs([large]) }))).code).toBe("inference-failed");
      expect((await named.run({ x: longs([2]) })).y).toEqual(longs([2]));
    },
  );

  test("does not lose it the model, where the other engine fails too", async () => {
    const graph = [node("Add", ["a", "b"], "y"), input("a", ["n"]), input("b", ["m"]), output("y", ["n"])];
    const network = await open(onnxModel(graph));
    const error = await rejection(network.run({ a: floats([1, 2]), b: floats([1, 2, 3]) }));
    expect(error).toMatchObject({
      code: "inference-failed",
      message: expect.stringMatching(/builtin.*onnxruntime/),
    });
    expect((await network.run({ a: floats([1, 2]), b: floats([1, 2]) })).y).toEqual(floats([2, 4]));
    expect(network.session).toMatchObject({ engine: "builtin", fallbackReason: undefined });
  });
});

test("a head that no task knows points to Network, which runs it", async () => {
  const model = doubler([1, 3, 4, 4]);
  expect(await rejection(load(model, placement))).toMatchObject({
    code: "head-unsupported",
    message: expect.stringContaining("`Network`"),
  });
  expect((await (await open(model)).run({ x: floats(Array(48).fill(1), [1, 3, 4, 4]) })).y.data[47]).toBe(2);
});

test("options are checked", async () => {
  for (const options of [{ confThreshold: 0.5 }, { engine: "fast" }, { pixelRange: [0, 2] }])
    expect((await rejection(open(sumAndDifference, options))).code).toBe("invalid-option");
  const error = await rejection((await open(sumAndDifference)).run(TWO_INPUTS, { resize: "stretch" }));
  expect(error.message).toContain("`resize` is an option of create()");
});

test("a signal aborts the creation, or one call", async () => {
  const reason = new Error("enough");
  await expect(open(sumAndDifference, { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
  const network = await open(sumAndDifference);
  const controller = new AbortController();
  const calls = [network.run(TWO_INPUTS, { signal: controller.signal }), network.run(TWO_INPUTS)];
  controller.abort(reason);
  await expect(calls[0]).rejects.toBe(reason);
  expect((await calls[1]).sum.data[0]).toBe(11);
});

test("disposing rejects waiting calls and later ones", async () => {
  const network = await open(sumAndDifference);
  const waiting = rejection(network.run(TWO_INPUTS));
  await network[Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose")]();
  expect((await waiting).code).toBe("disposed");
  expect((await rejection(network.run(TWO_INPUTS))).code).toBe("disposed");
});

test("profile lists the builtin engine's layers", async () => {
  const { layers } = await (await open(defaultModel, { resize: "letterbox" })).profile(samplePicture);
  expect(layers.filter(({ flops }) => flops > 0).length).toBeGreaterThan(10);
});
