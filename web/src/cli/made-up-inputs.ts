// Tensors to time a model on, where it has no head that would take a picture.
import type { InputTensor, TensorInfo } from "../index.js";
import { LIMITS } from "../shared/facts.js";
import { arrayFor } from "../shared/tensors.js";
import { UsageError } from "./command.js";

/** Reads each `NAME=1x3x640x640`. Without a name, it is the first input's. */
function shapesByName(inputs: readonly TensorInfo[], flags: string[]): Map<string, number[]> {
  const entries = flags.map((flag): [string, number[]] => {
    const [, name = inputs[0]?.name ?? "", sizes] = /^(?:(.*)=)?(\d+(?:[x×,]\d+)*)$/is.exec(flag) ?? [];
    if (!sizes) throw new UsageError(`--shape must be such as 1x3x640x640 or NAME=1x2, not "${flag}".`);
    if (!inputs.some((input) => input.name === name)) {
      const names = inputs.map((input) => input.name).join(", ");
      throw new UsageError(`--shape names "${name}", but the model's inputs are ${names}.`);
    }
    return [name, sizes.split(/\D/).map(Number)];
  });
  return new Map(entries);
}

/** An open batch is 1, and a picture's open sides are `size`. */
function sizesOf({ name, shape }: TensorInfo, size: readonly number[] = []): number[] {
  const [width = -1, height = -1] = shape.length === 4 ? size : [];
  const isChannelsLast = ![1, 3].includes(shape[1] ?? 0) && [1, 3].includes(shape[3] ?? 0);
  const open = isChannelsLast ? [1, height, width] : [1, -1, height, width];
  const dims = shape.map((declared, axis) => (declared < 0 ? (open[axis] ?? -1) : declared));
  if (!dims.includes(-1)) return dims;
  const example = dims.map((side) => (side < 0 ? "N" : side)).join("x");
  throw new UsageError(`The input "${name}" has open sizes. Give them as --shape ${name}=${example}.`);
}

/** Floats from 0 to 1, bytes from 0 to 127, and wider integers of 1, which may be sizes or indices. */
function valuesOf({ type }: TensorInfo, count: number): InputTensor["data"] {
  const noise = (_: unknown, index: number) => (Math.imul(index + 1, 2654435761) >>> 25) / 128;
  if (type.startsWith("float"))
    return new (type === "float64" ? Float64Array : Float32Array)(count).map(noise);
  const values = new (arrayFor(type))(count);
  if (values instanceof BigInt64Array || values instanceof BigUint64Array) return values.fill(1n);
  return type.endsWith("int8") ? values.map((_, index) => noise(_, index) * 128) : values.fill(1);
}

export function madeUpInputs(
  inputs: readonly TensorInfo[],
  shapeFlags: string[],
  size: readonly number[] | undefined,
): Record<string, InputTensor> {
  const given = shapesByName(inputs, shapeFlags);
  const entries = inputs.map((input) => {
    const dims = given.get(input.name) ?? sizesOf(input, size);
    const count = dims.reduce((product, side) => product * side, 1);
    if (count * 4 > LIMITS.tensorBytes)
      throw new UsageError(`An input of [${dims}] is past the limit of ${LIMITS.tensorBytes} bytes.`);
    return [input.name, { data: valuesOf(input, count), dims }];
  });
  return Object.fromEntries(entries);
}
