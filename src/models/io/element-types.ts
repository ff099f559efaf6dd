// The types of a stored tensor's elements, under the names that safetensors gives them.

export interface ElementType {
  bytes: number;
  /** Absent for a type that no supported network is stored in. */
  toFloat32?: (data: ArrayBufferLike) => Float32Array;
}

export const ELEMENT_TYPES: ReadonlyMap<string, ElementType> = new Map(
  Object.entries<ElementType>({
    F64: { bytes: 8, toFloat32: (data) => new Float32Array(new Float64Array(data)) },
    F32: { bytes: 4, toFloat32: (data) => new Float32Array(data) },
    F16: { bytes: 2, toFloat32: (data) => new Float32Array(new Uint16Array(data)).map(halfValue) },
    BF16: {
      bytes: 2,
      toFloat32: (data) =>
        new Float32Array(new Uint32Array(new Uint16Array(data)).map((bits) => bits << 16).buffer),
    },
    // Batch norm's step counters.
    I64: { bytes: 8, toFloat32: (data) => Float32Array.from(new BigInt64Array(data), Number) },
    I32: { bytes: 4 },
    I16: { bytes: 2 },
    I8: { bytes: 1 },
    U8: { bytes: 1 },
    BOOL: { bytes: 1 },
    F8_E4M3: { bytes: 1 },
    F8_E5M2: { bytes: 1 },
    C64: { bytes: 8 },
  }),
);

/** IEEE binary16: a sign, 5 bits of exponent and 10 of fraction. */
function halfValue(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction ? NaN : sign * Infinity;
  const inSmallestSteps = exponent ? (0x400 + fraction) * (1 << (exponent - 1)) : fraction;
  return sign * inSmallestSteps * 2 ** -24;
}
