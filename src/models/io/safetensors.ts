// The format: a 64-bit length, a JSON header of that length, then the tensors' bytes, end to end.
import { z } from "zod";
import { product } from "../../autograd/tensor.js";
import { InputError } from "../../errors.js";
import type { Weights } from "../stored.js";
import { ELEMENT_TYPES } from "./element-types.js";
import { decodeJson, oneOf, validated } from "./json.js";
import { printable, unsupportedType, viewOf, type FileTensors, type OpenFile } from "./open-file.js";

const LENGTH_BYTES = 8;
/** A tensor takes about 100 bytes of header, and an epoch of a checkpoint's log about 300. */
const MOST_HEADER_BYTES = 32 * 2 ** 20;

const count = z.int().nonnegative();
const entrySchema = z.object({
  dtype: oneOf(...ELEMENT_TYPES.keys()),
  shape: z.array(count).max(8),
  data_offsets: z.tuple([count, count]),
});
const headerSchema = z
  .object({ __metadata__: z.record(z.string(), z.string()).nullish() })
  .catchall(entrySchema);

/** A tensor, and where its bytes lie in the file. */
interface Entry {
  name: string;
  dtype: string;
  shape: number[];
  start: number;
  end: number;
}

export function decodeSafetensors(
  bytes: Uint8Array,
  source: string,
): { weights: Weights; metadata: Record<string, string> } {
  const header = bytes.subarray(LENGTH_BYTES, dataStartOf(bytes, bytes.length, source));
  const { entries, metadata } = parseHeader(header, bytes.length, source);
  const weights: Weights = new Map();
  for (const entry of entries) {
    const alignedCopy = new Uint8Array(bytes.subarray(entry.start, entry.end));
    weights.set(entry.name, { shape: entry.shape, values: valuesOf(entry, alignedCopy, source) });
  }
  return { weights, metadata };
}

/** Reads only the header. */
export async function listSafetensors(
  file: OpenFile,
): Promise<{ tensors: FileTensors; metadata: Record<string, string> }> {
  const dataStart = dataStartOf(await file.read(0, Math.min(LENGTH_BYTES, file.size)), file.size, file.name);
  const { entries, metadata } = parseHeader(await file.read(LENGTH_BYTES, dataStart), file.size, file.name);
  const tensors: FileTensors = new Map();
  for (const entry of entries) {
    const { name, shape, start, end } = entry;
    const load = async (): Promise<Float32Array> => valuesOf(entry, await file.read(start, end), file.name);
    tensors.set(printable(name), { shape, bytes: end - start, load });
  }
  return { tensors, metadata };
}

function damaged(source: string, cause: string): InputError {
  return new InputError(`${source} is not a whole safetensors file: ${cause}. Download or save it again.`);
}

function dataStartOf(firstBytes: Uint8Array, size: number, source: string): number {
  if (size < LENGTH_BYTES) throw damaged(source, `it has only ${size} bytes`);
  const dataStart = LENGTH_BYTES + Number(viewOf(firstBytes).getBigUint64(0, true));
  if (dataStart > size) throw damaged(source, "its header runs past its end");
  if (dataStart <= MOST_HEADER_BYTES) return dataStart;
  throw damaged(
    source,
    `its header has ${dataStart} bytes, over the limit of ${MOST_HEADER_BYTES / 2 ** 20} MiB`,
  );
}

function parseHeader(
  header: Uint8Array,
  size: number,
  source: string,
): { entries: Entry[]; metadata: Record<string, string> } {
  const json = decodeJson(header, `The header of ${source}`);
  const { __metadata__: metadata, ...tensors } = validated(headerSchema, json, source);
  const dataStart = LENGTH_BYTES + header.length;
  const entries = Object.entries(tensors)
    .map(([name, { dtype, shape, data_offsets: offsets }]) => {
      return { name, dtype, shape, start: dataStart + offsets[0], end: dataStart + offsets[1] };
    })
    .sort((a, b) => a.start - b.start || a.end - b.end);

  let position = dataStart;
  for (const { name, dtype, shape, start, end } of entries) {
    // Tensors may not overlap, which also bounds the memory taken by the size of the file.
    if (start !== position) throw damaged(source, `${name} does not start where the tensor before it ends`);
    if (end > size) throw damaged(source, `it ends inside ${name}`);
    if (end - start !== product(shape) * ELEMENT_TYPES.get(dtype)!.bytes)
      throw damaged(source, `${name} has ${end - start} bytes, which is not ${dtype} [${shape.join(", ")}]`);
    position = end;
  }
  if (position !== size) throw damaged(source, `${size - position} bytes follow its last tensor`);
  return { entries, metadata: metadata ?? {} };
}

function valuesOf({ name, dtype }: Entry, bytes: Uint8Array, source: string): Float32Array {
  const { toFloat32 } = ELEMENT_TYPES.get(dtype)!;
  if (!toFloat32) throw unsupportedType(source, name, dtype);
  return toFloat32(bytes.buffer);
}

/** Writes F32. Names are sorted, so equal contents give equal bytes. */
export function encodeSafetensors(weights: Weights, metadata: Record<string, string> = {}): Uint8Array {
  const tensors = [...weights].sort(byName);
  const header: Record<string, unknown> = {
    __metadata__: Object.fromEntries(Object.entries(metadata).sort(byName)),
  };
  let dataLength = 0;
  for (const [name, { shape, values }] of tensors) {
    if (values.length !== product(shape)) {
      throw new RangeError(`${name} has ${values.length} values, but its shape is [${shape.join(", ")}].`);
    }
    header[name] = { dtype: "F32", shape, data_offsets: [dataLength, dataLength + values.byteLength] };
    dataLength += values.byteLength;
  }

  const json = new TextEncoder().encode(JSON.stringify(header));
  const dataStart = LENGTH_BYTES + Math.ceil(json.length / 8) * 8;
  const bytes = new Uint8Array(dataStart + dataLength);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(dataStart - LENGTH_BYTES), true);
  bytes.fill(" ".charCodeAt(0), LENGTH_BYTES, dataStart).set(json, LENGTH_BYTES);
  let position = dataStart;
  for (const [, { values }] of tensors) {
    new Float32Array(bytes.buffer, position).set(values);
    position += values.byteLength;
  }
  return bytes;
}

function byName([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1;
}
