// A PyTorch tensor is a view of a storage, which it may share with others: an offset, a shape and strides.
import { product } from "../../../autograd/tensor.js";
import { ELEMENT_TYPES } from "../element-types.js";
import { unsupportedType, type FileTensor } from "../open-file.js";
import { damaged, isCount } from "./faults.js";
import { Name, Reference, type Call } from "./pickle.js";
import type { Region } from "./zip.js";

const MOST_AXES = 16;

const STORAGE_TYPES = new Map(
  Object.entries({
    Double: "F64",
    Float: "F32",
    Half: "F16",
    BFloat16: "BF16",
    Long: "I64",
    Int: "I32",
    Short: "I16",
    Char: "I8",
    Byte: "U8",
    Bool: "BOOL",
    ComplexFloat: "C64",
    QInt8: "I8",
    QUInt8: "U8",
    Untyped: "U8",
  }),
);

export interface Storage {
  key: string;
  /** As safetensors names it, where it is known. */
  type: string;
  length: number;
  /** In the oldest files, a storage may itself be a part of the one that is stored. */
  offset: number;
}

export function storageOf(reference: unknown): Storage | undefined {
  if (!(reference instanceof Reference) || !Array.isArray(reference.id)) return undefined;
  const [kind, type, key, , length, part] = reference.id as unknown[];
  const offset: unknown = Array.isArray(part) ? part[1] : 0;
  if (kind !== "storage" || !(type instanceof Name) || typeof key !== "string") return undefined;
  if (!isCount(length) || !isCount(offset)) return undefined;
  const name = /(\w+)Storage$/.exec(type.text.slice(-40))?.[1] ?? type.text;
  return { key, type: STORAGE_TYPES.get(name) ?? name, length, offset };
}

/** `regions` has each storage's bytes, by its key. */
export function tensorOf(
  { args: [reference, offset, shape, strides] }: Call,
  { name, source, regions }: { name: string; source: string; regions: (key: string) => Region | undefined },
): FileTensor {
  const storage = storageOf(reference);
  if (!storage || !isCount(offset) || !areCounts(shape) || !areCounts(strides))
    throw damaged(source, `${name} is not described as a tensor is`);
  if (strides.length !== shape.length) throw damaged(source, `${name} has not one stride for each axis`);
  const region = regions(storage.key);
  if (!region) throw damaged(source, `the values of ${name} are missing`);

  const { bytes = 1, toFloat32 } = ELEMENT_TYPES.get(storage.type) ?? {};
  const span = shape.includes(0) ? 0 : shape.reduce((sum, size, axis) => sum + (size - 1) * strides[axis], 1);
  const start = span && (storage.offset + offset) * bytes;
  if (start + span * bytes > region.size) throw damaged(source, `${name} runs past the end of its values`);
  const load = async (): Promise<Float32Array> => {
    if (!toFloat32) throw unsupportedType(source, name, storage.type);
    return gathered(toFloat32((await region.read(start, start + span * bytes)).buffer), shape, strides);
  };
  return { shape, bytes: span * bytes, load };
}

function areCounts(values: unknown): values is number[] {
  return Array.isArray(values) && values.length <= MOST_AXES && values.every(isCount);
}

/** The view's values, with the last axis varying fastest. */
function gathered(stored: Float32Array, shape: number[], strides: number[]): Float32Array {
  const isInOrder = shape.every(
    (size, axis) => size === 1 || strides[axis] === product(shape.slice(axis + 1)),
  );
  if (isInOrder || stored.length === 0) return stored;
  const values = new Float32Array(product(shape));
  const index = shape.map(() => 0);
  for (let at = 0, from = 0; at < values.length; at++) {
    values[at] = stored[from];
    for (let axis = shape.length - 1; axis >= 0; axis--) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= shape[axis] * strides[axis];
      index[axis] = 0;
    }
  }
  return values;
}
