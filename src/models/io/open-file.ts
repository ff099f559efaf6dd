// A file of weights may be several times the size of the network in it, so it is read in pieces.
import { product } from "../../autograd/tensor.js";
import { InputError } from "../../errors.js";
import type { Weights } from "../stored.js";
import { checkWeightBytes } from "./limits.js";

export interface OpenFile {
  /** What messages call it. */
  name: string;
  size: number;
  /** A new array with a buffer of its own. Both ends must lie within the file. */
  read(start: number, end: number): Promise<Uint8Array>;
}

/** A tensor whose values are still in the file. */
export interface FileTensor {
  shape: number[];
  /** How much of the file `load` reads. */
  bytes: number;
  load(): Promise<Float32Array>;
}

export type FileTensors = Map<string, FileTensor>;

export function openBytes(name: string, bytes: Uint8Array): OpenFile {
  const read: OpenFile["read"] = (start, end) => Promise.resolve(new Uint8Array(bytes.subarray(start, end)));
  return { name, size: bytes.length, read };
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** A name from a file, made fit to print. */
export function printable(name: string): string {
  if (name.length <= 500) return name.replace(/\p{Cc}/gu, "?");
  return `${printable(name.slice(0, 499))}…`;
}

/** Views may repeat a few values many times over, so the file's own size is no bound on the memory. */
export function checkLoadable(tensors: FileTensors, source: string): void {
  const costs = [...tensors.values()].map(({ shape, bytes }) => Math.max(bytes, 4 * product(shape)));
  checkWeightBytes(
    `The network in ${source}`,
    costs.reduce((sum, cost) => sum + cost, 0),
  );
}

export async function loadTensors(tensors: FileTensors, source: string): Promise<Weights> {
  checkLoadable(tensors, source);
  const weights: Weights = new Map();
  for (const [name, tensor] of tensors)
    weights.set(name, { shape: tensor.shape, values: await tensor.load() });
  return weights;
}

export function unsupportedType(source: string, name: string, type: string): InputError {
  return new InputError(
    `${source}: ${name} is of the type ${printable(type)}. Use weights in F32, F16, BF16 or F64, and not quantised ones.`,
  );
}
