import clearKernel from "#kernels/tensor/clear.wgsl";
import copyKernel from "#kernels/tensor/copy.wgsl";
import { InputError } from "../errors.js";
import { Device } from "../gpu/device.js";
import type { DType } from "../gpu/kernel.js";
import { BINDING_ALIGNMENT, type Storage } from "../gpu/memory.js";
import { inParts } from "./parts.js";

export type Shape = readonly number[];

export function product(sizes: Shape): number {
  return sizes.reduce((result, size) => result * size, 1);
}

export function formatShape(shape: Shape): string {
  return `[${shape.join(", ")}]`;
}

export function quadsIn(count: number): number {
  return Math.ceil(count / 4);
}

export function bytesOf(shape: Shape, dtype: DType): number {
  if (typeof shape?.every !== "function")
    throw new InputError(`A shape is a list of sizes, not ${String(shape)}.`);
  if (!["f32", "f16", "u32"].includes(dtype))
    throw new InputError(`A dtype is f32, f16 or u32, not ${dtype}.`);
  if (shape.length === 0 || !shape.every((size) => Number.isInteger(size) && size > 0)) {
    throw new InputError(`A shape is one or more positive whole numbers, not ${formatShape(shape)}.`);
  }
  return product(shape.slice(0, -1)) * quadsIn(shape.at(-1)!) * (dtype === "f16" ? 8 : 16);
}

/**
 * Values on a device, in rows along the last axis. Each row is padded with zeros to whole quads of four
 * values, so kernels need no unaligned path; a kernel that writes a tensor must keep those zeros.
 */
export class Tensor {
  /** Set on a trainable parameter. Backward passes add to it, and the optimizer clears it. */
  gradient?: Tensor;
  /** @internal */
  readonly bytes: number;
  /** For a u32 tensor: the value written last that is furthest from being an index, and what reads it as one. */
  private oddestIndex: number = 0;
  private indexLimit?: { limit: number; role: string };

  /** @internal */
  constructor(
    readonly device: Device,
    readonly shape: Shape,
    readonly dtype: DType,
    /** @internal */
    readonly storage: Storage,
    /** @internal In bytes. */
    readonly offset: number = 0,
  ) {
    this.bytes = bytesOf(shape, dtype);
  }

  /** For a kernel to fill. */
  static empty(device: Device, shape: Shape, dtype: DType = "f32"): Tensor {
    return new Tensor(device, shape, dtype, storageFor(device, shape, dtype, false));
  }

  static zeros(device: Device, shape: Shape, dtype: DType = "f32"): Tensor {
    return new Tensor(device, shape, dtype, storageFor(device, shape, dtype, true));
  }

  static from(device: Device, shape: Shape, values: ArrayLike<number>, dtype: "f32" | "u32" = "f32"): Tensor {
    const tensor = Tensor.zeros(device, shape, dtype);
    tensor.write(values);
    return tensor;
  }

  /** Several tensors' values, in one round trip. */
  static async readAll(tensors: Tensor[]): Promise<Float32Array[]> {
    if (tensors.length === 0) return [];
    const readable = tensors.map((tensor) => (tensor.dtype === "f16" ? tensor.copy("f32") : tensor));
    const pending = tensors[0].device.read(readable);
    for (const tensor of readable) if (!tensors.includes(tensor)) tensor.dispose();
    return (await pending).map((bytes, index) => {
      const { dtype, rows, columns, rowStride } = readable[index];
      const padded = dtype === "u32" ? Float32Array.from(new Uint32Array(bytes)) : new Float32Array(bytes);
      if (columns === rowStride) return padded;
      return Float32Array.from({ length: rows * columns }, (_, at) => padded[paddedIndex(at, columns)]);
    });
  }

  get columns(): number {
    return this.shape.at(-1)!;
  }

  get rows(): number {
    return product(this.shape.slice(0, -1));
  }

  /** Quads in a row. */
  get quads(): number {
    return quadsIn(this.columns);
  }

  /** Values from one row's start to the next. */
  get rowStride(): number {
    return 4 * this.quads;
  }

  /** @internal Its f16 copy, if `keepF16Copy` was called on its storage. */
  get f16Copy(): Tensor | undefined {
    const { follower } = this.storage;
    if (!follower || this.offset % (2 * BINDING_ALIGNMENT) !== 0) return undefined;
    return new Tensor(this.device, this.shape, "f16", follower.storage, this.offset / 2);
  }

  /** @internal A program's scratch value, which nothing outside can write or dispose of, so a view is as good as a copy. */
  get immutable(): boolean {
    return !this.storage.kept;
  }

  /** Runs what is pending, and gives the values without padding. */
  async read(): Promise<Float32Array> {
    return (await Tensor.readAll([this]))[0];
  }

  /** Replaces the values, after all work so far and without waiting for it. */
  write(values: ArrayLike<number>): void {
    if (this.dtype === "f16")
      throw new InputError("An f16 tensor cannot be written. Write f32, and cast it.");
    if (values.length !== this.rows * this.columns) {
      throw new InputError(`${values.length} values do not fill the shape ${formatShape(this.shape)}.`);
    }
    if (this.dtype === "u32") this.oddestIndex = this.checkedIndex(oddestIndexOf(values));
    const padded = new (this.dtype === "u32" ? Uint32Array : Float32Array)(this.bytes / 4);
    if (this.columns === this.rowStride) padded.set(values);
    else for (let at = 0; at < values.length; at++) padded[paddedIndex(at, this.columns)] = values[at];
    this.device.write(this, [padded]);
  }

  /** Inside `device.compile`, spares it from reuse so that it can be read after each run. */
  keep(): this {
    this.storage.kept = true;
    return this;
  }

  dispose(): void {
    this.device.free([this.storage]);
  }

  /** @internal Refuses values that are no index below the limit: those written so far, and all later ones. */
  expectIndicesBelow(limit: number, role: string): void {
    this.indexLimit = { limit, role };
    this.checkedIndex(this.oddestIndex);
  }

  private checkedIndex(value: number): number {
    const { indexLimit } = this;
    if (indexLimit && !(isIndex(value) && value < indexLimit.limit))
      throw new InputError(
        `${indexLimit.role} must be a whole number from 0 to ${indexLimit.limit - 1}, not ${value}.`,
      );
    return value;
  }

  /** @internal Gives a whole f32 storage an f16 copy, which follows whatever writes to it. */
  keepF16Copy(): void {
    const { device, storage } = this;
    const copy = copyInto(Tensor.zeros(device, this.shape, "f16"), this);
    storage.follower = {
      storage: copy.storage,
      refresh(offset, bytes) {
        const start = offset - (offset % (2 * BINDING_ALIGNMENT));
        const changed = new Tensor(device, [(offset + bytes - start) / 4], "f32", storage, start);
        copyInto(changed.f16Copy!, changed);
      },
    };
  }

  /** @internal An empty tensor on the same device. */
  like({ shape = this.shape, dtype = this.dtype }: { shape?: Shape; dtype?: DType } = {}): Tensor {
    return Tensor.empty(this.device, shape, dtype);
  }

  /** @internal The start of the same memory under another shape, unknown to the tape. */
  view(shape: Shape): Tensor {
    return new Tensor(this.device, shape, this.dtype, this.storage, this.offset);
  }

  /** @internal Part of the same memory, along the first axis, unknown to the tape. */
  range(start: number, length: number): Tensor {
    const offset = this.offset + (start * this.bytes) / this.shape[0];
    return new Tensor(this.device, this.shape.with(0, length), this.dtype, this.storage, offset);
  }

  /** @internal Unknown to the tape. */
  copy(dtype: DType = this.dtype): Tensor {
    return copyInto(this.like({ dtype }), this);
  }
}

function storageFor(device: Device, shape: Shape, dtype: DType, zeroed: boolean): Storage {
  if (!(device instanceof Device))
    throw new InputError("A tensor takes a device first, one that openDevice gave.");
  return device.createStorage(bytesOf(shape, dtype), zeroed);
}

function isIndex(value: number): boolean {
  return Number.isInteger(value) && value >= 0;
}

/** The first value that is no index, or else the largest. */
function oddestIndexOf(values: ArrayLike<number>): number {
  let largest = 0;
  for (let at = 0; at < values.length; at++) {
    if (!isIndex(values[at])) return values[at];
    largest = Math.max(largest, values[at]);
  }
  return largest;
}

function paddedIndex(index: number, columns: number): number {
  return Math.floor(index / columns) * 4 * quadsIn(columns) + (index % columns);
}

export interface CopyOptions {
  /** Along this axis, which is not the last, y[i] = x[start + i × step], or 0 outside x. */
  along?: { axis: number; start: number; step: number };
  scale?: number;
  accumulate?: boolean;
}

export function clear(tensor: Tensor): void {
  inParts({ y: tensor }, (bind) => {
    const count = bind.y.rows * tensor.quads;
    tensor.device.launch(clearKernel, { bind, params: { count }, threads: count });
  });
}

export function copyInto(y: Tensor, x: Tensor, options: CopyOptions = {}): Tensor {
  if (options.along) launchCopy(y, x, options);
  else inParts({ y, x }, ({ y, x }) => launchCopy(y, x, options));
  return y;
}

function launchCopy(y: Tensor, x: Tensor, { along, scale = 1, accumulate = false }: CopyOptions): void {
  const count = y.rows * y.quads;
  const { axis = -1, start = 0, step = 0 } = along ?? {};
  y.device.launch(copyKernel, {
    bind: { x, y },
    params: {
      count,
      quads: product(y.shape.slice(axis + 1, -1)) * y.quads,
      x_length: x.shape[axis] ?? 1,
      y_length: y.shape[axis] ?? 1,
      start,
      step,
      scale,
    },
    constants: { ACCUMULATE: accumulate },
    threads: count,
  });
}
