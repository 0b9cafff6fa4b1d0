import type { Tensor } from "./types.js";

/** The typed array that holds each type of element. Float16 is held as its bits. */
const ARRAYS = {
  float32: Float32Array,
  float16: Uint16Array,
  float64: Float64Array,
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
};

export const arrayFor = (type: string) => ARRAYS[type as keyof typeof ARRAYS];

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Views the same memory. */
export function elementsOf(type: string, { buffer, byteOffset, length }: Uint8Array): Tensor["data"] {
  const Elements = arrayFor(type);
  return new Elements(buffer as ArrayBuffer, byteOffset, length / Elements.BYTES_PER_ELEMENT);
}
