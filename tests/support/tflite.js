// Builds TFLite files of one or two operators.

import { strToU8, zipSync } from "fflate";
import { TINY_SIZE, tinyHead } from "./tiny-models.js";

const scalars = (Elements, values) => ({
  vector: new Uint8Array(Elements.from(values).buffer),
  count: values.length,
});
const ints = (values) => scalars(Int32Array, values);
const text = (value) => ({ vector: new TextEncoder().encode(`${value}\0`), count: value.length });
const tables = (items) => ({ items });

/** A table is an array of its fields by number: whole numbers, other tables, or what the helpers above give. */
function flatBuffer(root, identifier = "TFL3") {
  const bytes = [0, 0, 0, 0, ...new TextEncoder().encode(identifier)];
  const put = (at, value, size = 4) => {
    for (let i = 0; i < size; i++) bytes[at + i] = (value >> (8 * i)) & 255;
  };
  const reserve = (size, alignment, before = 0) => {
    while ((bytes.length + before) % alignment) bytes.push(0);
    return bytes.push(...Array(size).fill(0)) - size;
  };
  const link = (at, value) => put(at, write(value) - at);
  function write(value) {
    if (Array.isArray(value)) {
      const vtable = reserve(4 + 2 * value.length, 4);
      const table = reserve(4 + 4 * value.length, 4);
      put(vtable, (4 + 2 * value.length) | ((4 + 4 * value.length) << 16));
      put(table, table - vtable);
      for (const [index, field] of value.entries()) {
        if (field === undefined) continue;
        put(vtable + 4 + 2 * index, 4 + 4 * index, 2);
        (typeof field === "number" ? put : link)(table + 4 + 4 * index, field);
      }
      return table;
    }
    const { items = [], vector = [], count = items.length } = value;
    const start = reserve(4 + 4 * items.length, 16, 4);
    put(start, count);
    bytes.push(...vector);
    for (const [index, item] of items.entries()) link(start + 4 + 4 * index, item);
    return start;
  }
  link(0, root);
  return Uint8Array.from(bytes);
}

const TYPES = { float32: 0, int32: 2, uint8: 3, int16: 7, int8: 9 };

function oneOperator(
  { code, custom },
  inputShape,
  operand,
  outputShape,
  { type = "float32", input, output = input, normalization } = {},
) {
  const tensor = (name, shape, quantization) => [
    ints(shape),
    TYPES[type],
    0,
    text(name),
    quantization && [
      undefined,
      undefined,
      scalars(Float32Array, [quantization.scale]),
      scalars(BigInt64Array, [BigInt(quantization.zeroPoint)]),
    ],
  ];
  const tensors = [
    tensor("in", inputShape, input),
    [ints([operand.length]), TYPES.int32, 1, text("operand")],
    tensor("out", outputShape, output),
  ];
  return modelOf(tensors, [{ code, custom, inputs: [0, 1], output: 2 }], [ints(operand)], normalization);
}

/** The contents of TFLITE_METADATA. */
function metadataWith({ mean, std }) {
  const unit = [1, [scalars(Float32Array, mean), scalars(Float32Array, std)]];
  const input = [undefined, undefined, undefined, undefined, tables([unit])];
  const graph = [undefined, undefined, tables([input])];
  return { vector: flatBuffer([undefined, undefined, undefined, tables([graph])], "M001") };
}

/** Tensor 0 is the input, and the last operator gives the output. `constants` fill the buffers from 1 up. */
function modelOf(tensors, operators, weights, normalization) {
  const constants = normalization ? [...weights, metadataWith(normalization)] : weights;
  const steps = operators.map(({ inputs, output }, index) => [index, ints(inputs), ints([output])]);
  const graph = [tables(tensors), ints([0]), ints([operators.at(-1).output]), tables(steps)];
  return flatBuffer([
    3,
    tables(operators.map(({ code, custom }) => [code, custom && text(custom), 1, code])),
    tables([graph]),
    undefined,
    tables([[], ...constants.map(({ vector }) => [scalars(Uint8Array, vector)])]),
    undefined,
    normalization && tables([[text("TFLITE_METADATA"), constants.length]]),
  ]);
}

/** A detector that gives tinyHead() times its picture's brightness, so exactly that head for a white one. */
export function tinyTfliteDetector() {
  const head = tinyHead();
  const shape = [1, 6, head.length / 6];
  const tensors = [
    [ints([1, TINY_SIZE, TINY_SIZE, 3]), TYPES.float32, 0, text("in")],
    [ints([3]), TYPES.int32, 1, text("axes")],
    [ints([1]), TYPES.float32, 0, text("brightness")],
    [ints(shape), TYPES.float32, 2, text("head")],
    [ints(shape), TYPES.float32, 0, text("out")],
  ];
  const operators = [
    { code: 40, inputs: [0, 1], output: 2 },
    { code: 18, inputs: [3, 2], output: 4 },
  ];
  return modelOf(tensors, operators, [ints([1, 2, 3]), scalars(Float32Array, head)]);
}

export const DETECTOR_SIDECAR = {
  author: "Ultralytics",
  task: "detect",
  stride: 32,
  names: { 0: "cat", 1: "dog" },
};

/** A classifier whose three logits are the means of its input's colours. */
export const colourMeans = (types) => oneOperator({ code: 40 }, [1, 8, 8, 3], [1, 2], [1, 3], types);

/** The same classifier with a SCATTER_ND that changes nothing, and that only LiteRT has. */
export function colourMeansWithScatter() {
  const tensors = [
    [ints([1, 8, 8, 3]), TYPES.float32, 0, text("in")],
    [ints([2]), TYPES.int32, 1, text("axes")],
    [ints([1, 3]), TYPES.float32, 0, text("means")],
    [ints([1, 1]), TYPES.int32, 2, text("rows")],
    [ints([2]), TYPES.int32, 3, text("shape")],
    [ints([1, 3]), TYPES.float32, 0, text("out")],
  ];
  const operators = [
    { code: 40, inputs: [0, 1], output: 2 },
    { code: 122, inputs: [3, 2, 4], output: 5 },
  ];
  return modelOf(tensors, operators, [ints([1, 2]), ints([0]), ints([1, 3])]);
}

/** A restorer that repeats each pixel. */
export const pixelRepeater = (side, upscale, types) =>
  oneOperator(
    { code: 97 },
    [1, side, side, 3],
    [side * upscale, side * upscale],
    [1, side * upscale, side * upscale, 3],
    types,
  );

/** The classifier with another operator in the place of its mean. */
export const withOperator = (operator) => oneOperator(operator, [1, 8, 8, 3], [1, 2], [1, 3]);

export const COLOUR_SIDECAR = {
  model_family: "resnet",
  task: "classify",
  nc: 3,
  names: { 0: "red", 1: "grün", 2: "青" },
  imgsz: 8,
};

export function plainPicture(rgb, width = 12, height = 9) {
  return {
    data: Uint8Array.from({ length: width * height * 3 }, (_, index) => rgb[index % 3]),
    width,
    height,
  };
}

/** Appends a ZIP of one file as Python does, with offsets that count from the start of the model. */
export function withZip(model, name, content) {
  const zip = zipSync(
    { [name]: typeof content === "string" ? strToU8(content) : content },
    { mtime: "2020-01-01" },
  );
  const view = new DataView(zip.buffer);
  const directory = view.getUint32(zip.length - 6, true);
  view.setUint32(directory + 42, model.length, true);
  view.setUint32(zip.length - 6, directory + model.length, true);
  return Uint8Array.from([...model, ...zip]);
}
