// Encodes ONNX files by hand, so that they owe nothing to the reader under test.

export const FLOAT32 = 1;
export const UINT8 = 2;
export const INT8 = 3;
export const INT32 = 6;
export const INT64 = 7;
export const BOOL = 9;
export const FLOAT16 = 10;
export const FLOAT64 = 11;

function join(parts) {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

const varint = (value) => (value < 128 ? [value] : [(value % 128) | 128, ...varint(Math.floor(value / 128))]);
const integer = (field, value) => [...varint(field << 3), ...varint(value)];
const text = (field, value) => nested(field, [new TextEncoder().encode(value)]);
const pair = (field, key, value) => nested(field, [text(1, key), text(2, value)]);

function nested(field, parts) {
  const content = join(parts);
  return join([varint((field << 3) | 2), varint(content.length), content]);
}

/** An attribute is a whole number, or a list of them. */
export function node(op, inputs, output, attributes = {}, domain = "") {
  const encoded = Object.entries(attributes).map(([name, value]) =>
    nested(5, [
      text(1, name),
      ...(Array.isArray(value)
        ? [...value.map((item) => integer(8, item)), integer(20, 7)]
        : [integer(3, value), integer(20, 2)]),
    ]),
  );
  const names = [...inputs.map((input) => text(1, input)), text(2, output), text(4, op)];
  return nested(1, [...names, ...encoded, ...(domain ? [text(7, domain)] : [])]);
}

/** A size is a number, or the name of a dynamic axis. */
function value(field, name, shape, type = FLOAT32) {
  const axes = shape.map((size) => nested(1, [typeof size === "number" ? integer(1, size) : text(2, size)]));
  return nested(field, [text(1, name), nested(2, [nested(1, [integer(1, type), nested(2, axes)])])]);
}

export const input = (...args) => value(11, ...args);
export const output = (...args) => value(12, ...args);

const TYPES = { Float32Array: FLOAT32, Uint16Array: FLOAT16, Int8Array: INT8, BigInt64Array: INT64 };

/** A Uint16Array holds the bits of float16s. `location` names a second file that holds the values. */
export function initializer(name, shape, values, location) {
  const data = location
    ? [pair(13, "location", location), integer(14, 1)]
    : [nested(9, [new Uint8Array(values.buffer)])];
  const type = integer(2, TYPES[values.constructor.name]);
  return nested(5, [...shape.map((size) => integer(1, size)), type, text(8, name), ...data]);
}

/** The same model with more metadata, appended after the graph. A later entry replaces an earlier one. */
export function withMetadata(model, metadata) {
  const entries = Object.entries(metadata).filter(([, entry]) => entry !== undefined);
  return join([model, ...entries.map(([key, entry]) => pair(14, key, entry))]);
}

/** `graph` is a list of nodes, initializers, inputs and outputs. */
export function onnxModel(graph, { opset = 17, metadata = {} } = {}) {
  const parts = [
    integer(1, 8),
    nested(7, [...graph, text(2, "test")]),
    nested(8, [text(1, ""), integer(2, opset)]),
  ];
  return withMetadata(join(parts), metadata);
}
