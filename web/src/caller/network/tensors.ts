// From the caller's named tensors to copies that can be sent to the runtime.
import { VisionError } from "../../shared/errors.js";
import type { TensorPayload } from "../../shared/jobs.js";
import { classOf } from "../../shared/platform.js";
import { arrayFor, bytesOf } from "../../shared/tensors.js";
import type { InputTensor, TensorInfo } from "../../shared/types.js";
import { isFileSource } from "../loading/file-source.js";
import { isDrawable } from "../loading/image-snapshot.js";
import type { Allocate } from "../loading/image-source.js";

const LONGEST_AXIS = 2 ** 31 - 1;
const OTHER_ARRAYS: Record<string, string> = { float16: "Float16Array", uint8: "Uint8ClampedArray" };

function refuse(message: string): never {
  throw new VisionError("tensor-invalid", message);
}

const quoted = (name: string) => JSON.stringify(name);

/** An input may itself be named "data", but is then no typed array. */
export function isPicture(input: unknown): boolean {
  const { data, dims } = (input ?? {}) as Partial<InputTensor>;
  return isFileSource(input) || isDrawable(input as never) || (ArrayBuffer.isView(data) && !dims);
}

/** The classes of typed array that an input takes. */
function arraysFor({ type, quantization }: TensorInfo): string[] {
  const takesFloats = type === "float16" || (quantization && /^(u?int8|int16)$/.test(type));
  return [takesFloats ? "Float32Array" : "", arrayFor(type).name, OTHER_ARRAYS[type] ?? ""].filter(Boolean);
}

function checkTensor(declared: TensorInfo, given: Partial<InputTensor> | undefined): InputTensor {
  const name = quoted(declared.name);
  const { data, dims } = given ?? {};
  if (!data || !dims) refuse(`The input ${name} must be { data, dims }.`);
  const arrays = arraysFor(declared);
  if (!arrays.includes(classOf(data))) {
    refuse(
      `The input ${name} is ${declared.type}, so its \`data\` must be ${arrays.join(" or ")}, not ${classOf(data)}.`,
    );
  }
  const sizes = Array.from(dims);
  const isSize = (size: number) => Number.isInteger(size) && size >= 0 && size <= LONGEST_AXIS;
  if (typeof dims !== "object" || !("length" in dims) || !sizes.every(isSize))
    refuse(`The \`dims\` of ${name} must be an array of sizes, such as [1, 3, 224, 224].`);
  const count = sizes.reduce((product, size) => product * size, 1);
  if (count !== data.length)
    refuse(`The \`dims\` of ${name}, [${sizes}], make ${count} values, but its \`data\` has ${data.length}.`);
  return { data, dims: sizes };
}

/** Gives a tensor for each input, in the file's order, or throws. The core checks `dims` against the file. */
export function checkTensors(inputs: readonly TensorInfo[], given: unknown): InputTensor[] {
  const wanted = () => `The model's inputs are ${inputs.map(({ name }) => quoted(name)).join(", ")}.`;
  if (classOf(given) !== "Object" || ArrayBuffer.isView((given as InputTensor).data))
    refuse(`Pass a picture, or tensors by their names, as { name: { data, dims } }. ${wanted()}`);
  const tensors = new Map(Object.entries(given as Record<string, InputTensor>));
  const found = inputs.map(({ name }) => tensors.get(name));
  for (const { name } of inputs) tensors.delete(name);
  for (const name of tensors.keys()) refuse(`There is no input ${quoted(name)}. ${wanted()}`);
  return inputs.map((declared, index) =>
    checkTensor(
      declared,
      found[index] ?? refuse(`The input ${quoted(declared.name)} is missing. ${wanted()}`),
    ),
  );
}

export function copyTensor({ data, dims }: InputTensor, allocate: Allocate): TensorPayload {
  const bytes = allocate(data.byteLength);
  bytes.set(bytesOf(data));
  return { bytes, dims, asFloat: classOf(data) === "Float32Array" };
}
