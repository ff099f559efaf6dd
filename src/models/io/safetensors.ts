// The format: a 64-bit length, a JSON header of that length, then the tensors' bytes, end to end.
import { z } from "zod";
import { product } from "../../autograd/tensor.js";
import { InputError } from "../../errors.js";
import type { Weights } from "../stored.js";
import { decodeJson, oneOf, validated } from "./json.js";

const LENGTH_BYTES = 8;
/** A tensor takes about 100 bytes of header, and an epoch of a checkpoint's log about 300. */
const MOST_HEADER_BYTES = 32 * 2 ** 20;

const elementTypes = {
  F64: { bytes: 8, toFloat32: (data: ArrayBuffer) => new Float32Array(new Float64Array(data)) },
  F32: { bytes: 4, toFloat32: (data: ArrayBuffer) => new Float32Array(data) },
  F16: { bytes: 2, toFloat32: (data: ArrayBuffer) => new Float32Array(new Uint16Array(data)).map(halfValue) },
  // Batch norm's step counters.
  I64: { bytes: 8, toFloat32: (data: ArrayBuffer) => Float32Array.from(new BigInt64Array(data), Number) },
  BF16: {
    bytes: 2,
    toFloat32: (data: ArrayBuffer) =>
      new Float32Array(new Uint32Array(new Uint16Array(data)).map((bits) => bits << 16).buffer),
  },
};

const count = z.int().nonnegative();
const entrySchema = z.object({
  dtype: oneOf("F32", "F16", "BF16", "F64", "I64"),
  shape: z.array(count).max(8),
  data_offsets: z.tuple([count, count]),
});
const headerSchema = z
  .object({ __metadata__: z.record(z.string(), z.string()).nullish() })
  .catchall(entrySchema);

export function decodeSafetensors(
  bytes: Uint8Array,
  source: string,
): { weights: Weights; metadata: Record<string, string> } {
  const damaged = (cause: string): InputError =>
    new InputError(`${source} is not a whole safetensors file: ${cause}. Download or save it again.`);

  if (bytes.length < LENGTH_BYTES) throw damaged(`it has only ${bytes.length} bytes`);
  const dataStart = LENGTH_BYTES + Number(new DataView(bytes.buffer, bytes.byteOffset).getBigUint64(0, true));
  if (dataStart > bytes.length) throw damaged("its header runs past its end");
  if (dataStart > MOST_HEADER_BYTES)
    throw damaged(`its header has ${dataStart} bytes, over the limit of ${MOST_HEADER_BYTES / 2 ** 20} MiB`);
  const header = decodeJson(bytes.subarray(LENGTH_BYTES, dataStart), `The header of ${source}`);
  const { __metadata__: metadata, ...entries } = validated(headerSchema, header, source);

  const data = bytes.subarray(dataStart);
  const inFileOrder = Object.entries(entries).sort(
    ([, { data_offsets: a }], [, { data_offsets: b }]) => a[0] - b[0] || a[1] - b[1],
  );
  const weights: Weights = new Map();
  let position = 0;
  for (const [name, { dtype, shape, data_offsets: offsets }] of inFileOrder) {
    const [start, end] = offsets;
    // Tensors may not overlap, which also bounds the memory taken by the size of the file.
    if (start !== position) throw damaged(`${name} does not start where the tensor before it ends`);
    if (end > data.length) throw damaged(`it ends inside ${name}`);
    if (end - start !== product(shape) * elementTypes[dtype].bytes) {
      throw damaged(`${name} has ${end - start} bytes, which is not ${dtype} [${shape.join(", ")}]`);
    }
    const alignedCopy = new Uint8Array(data.subarray(start, end));
    weights.set(name, { shape, values: elementTypes[dtype].toFloat32(alignedCopy.buffer) });
    position = end;
  }
  if (position !== data.length) throw damaged(`${data.length - position} bytes follow its last tensor`);
  return { weights, metadata: metadata ?? {} };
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

/** IEEE binary16: a sign, 5 bits of exponent and 10 of fraction. */
function halfValue(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction ? NaN : sign * Infinity;
  const inSmallestSteps = exponent ? (0x400 + fraction) * (1 << (exponent - 1)) : fraction;
  return sign * inSmallestSteps * 2 ** -24;
}
