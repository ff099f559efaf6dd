import type { NormLayer } from "../autograd/ops/batch-norm.js";
import type { Affine } from "../autograd/ops/linear.js";
import { bytesOf, formatShape, product, Tensor, type Shape } from "../autograd/tensor.js";
import { InputError } from "../errors.js";
import { Device } from "../gpu/device.js";
import { BINDING_ALIGNMENT, roundUp, TooLargeError } from "../gpu/memory.js";
import { checkWeights, joinValues, type HostTensor, type Weights } from "./weights.js";

/** WebGPU's default limit on a binding. */
const CHUNK_BYTES = 128 * 2 ** 20;

/** Named f32 tensors packed into a few chunks, so that one dispatch can update all of a chunk. */
export class Bank {
  /** Each is one slab, unless it is a convolution's weight that one binding cannot hold. */
  readonly tensors = new Map<string, Tensor[]>();
  readonly chunks: Tensor[];

  /** Starts as zeros. The shapes are timm's. */
  constructor(
    private readonly device: Device,
    private readonly shapes: Map<string, Shape>,
  ) {
    const sizes: number[] = [];
    const slots = [...shapes].flatMap(([name, stored]) =>
      slabShapes(name, stored, device.bindingLimit).map((shape) => {
        const bytes = slotBytes(shape);
        if ((sizes.at(-1) ?? Infinity) + bytes > CHUNK_BYTES) sizes.push(0);
        const chunk = sizes.length - 1;
        sizes[chunk] += bytes;
        return { name, shape, chunk, offset: sizes[chunk] - bytes };
      }),
    );
    this.chunks = sizes.map((bytes) => Tensor.zeros(device, [bytes / 4]));
    for (const { name, shape, chunk, offset } of slots) {
      const slab = new Tensor(device, shape, "f32", this.chunks[chunk].storage, offset);
      this.tensors.set(name, [...(this.tensors.get(name) ?? []), slab]);
    }
  }

  /** Another bank with the same layout. */
  mirror(): Bank {
    return new Bank(this.device, this.shapes);
  }

  /** Takes each of its tensors from `weights`, where its name follows `prefix`. */
  write(weights: Weights, prefix: string = ""): void {
    for (const [name, slabs] of this.tensors) {
      const [stored, shape] = [weights.get(prefix + name), formatShape(this.shapes.get(name)!)];
      if (!stored || formatShape(stored.shape) !== shape)
        throw new InputError(`${prefix}${name} must be ${shape}.`);
      const [, channels, height, width] = stored.shape;
      const values =
        stored.shape.length === 4 ? transposeEach(stored.values, channels, height * width) : stored.values;
      let start = 0;
      for (const slab of slabs)
        slab.write(slabs.length > 1 ? values.subarray(start, (start += product(slab.shape))) : values);
    }
  }

  async read(prefix: string = ""): Promise<Weights> {
    const read = new Map<Tensor, Float32Array>();
    // A chunk at a time, to stay within the size of a buffer.
    for (const { storage } of this.chunks) {
      const members = [...this.tensors.values()].flat().filter((slab) => slab.storage === storage);
      (await Tensor.readAll(members)).forEach((values, index) => read.set(members[index], values));
    }
    const weights: Weights = new Map();
    for (const [name, slabs] of this.tensors)
      weights.set(prefix + name, this.asStored(name, joinValues(slabs.map((slab) => read.get(slab)!))));
    return weights;
  }

  dispose(): void {
    for (const chunk of this.chunks) chunk.dispose();
  }

  private asStored(name: string, values: Float32Array): HostTensor {
    const shape = [...this.shapes.get(name)!];
    return {
      shape,
      values: shape.length === 4 ? transposeEach(values, shape[2] * shape[3], shape[1]) : values,
    };
  }
}

/** To twice the alignment, so that the f16 copy can be bound too. */
function slotBytes(shape: Shape): number {
  return roundUp(bytesOf(shape, "f32"), 2 * BINDING_ALIGNMENT);
}

/** How a stored tensor is held: filters channels last and, if they are over `limit` bytes, in runs of outputs. */
function slabShapes(name: string, stored: Shape, limit: number): Shape[] {
  const areFilters = stored.length === 4;
  const shape = areFilters ? [stored[0], stored[2], stored[3], stored[1]] : stored;
  if (slotBytes(shape) <= limit) return [shape];
  // Whole quads of outputs, so that the slabs' results can be concatenated.
  const most = areFilters ? 4 * Math.floor(limit / slotBytes(shape.with(0, 4))) : 0;
  if (most === 0)
    throw new TooLargeError(`${name}, of ${formatShape(stored)}, is too large for this device.`);
  return Array.from({ length: Math.ceil(shape[0] / most) }, (_, slab) =>
    shape.with(0, Math.min(most, shape[0] - slab * most)),
  );
}

/** Turns each filter from channels first, as files have it, to channels last, or back. */
function transposeEach(values: Float32Array, rows: number, columns: number): Float32Array {
  if (rows === 1 || columns === 1) return values;
  const turned = new Float32Array(values.length);
  for (let start = 0, at = 0; start < values.length; start += rows * columns) {
    for (let column = 0; column < columns; column++) {
      for (let row = 0; row < rows; row++) turned[at++] = values[start + row * columns + column];
    }
  }
  return turned;
}

/** A model's weights on a device. A convolution's [out, in, h, w] is held as [out, h, w, in]. */
export class Parameters {
  /** @internal */
  readonly trainable: Bank;
  /** @internal */
  readonly gradients: Bank;
  /** @internal Batch norm's running statistics. */
  readonly statistics: Bank;
  private readonly banks: Bank[];

  /** Frozen parameters get no gradient, no optimizer state and no backward work. Nor do running statistics. */
  constructor(
    readonly device: Device,
    weights: Weights,
    { frozen = () => false }: { frozen?: (name: string) => boolean } = {},
  ) {
    if (!(device instanceof Device)) throw new InputError("The device must be one that openDevice gave.");
    if (typeof frozen !== "function")
      throw new InputError("frozen must be a function of a parameter's name.");
    checkWeights(weights);
    const roleOf = (name: string): string =>
      /\.running_(mean|var)$/.test(name) ? "statistic" : frozen(name) ? "frozen" : "trainable";
    const bankOf = (role: string): Bank => {
      const members = [...weights].filter(([name]) => roleOf(name) === role);
      return new Bank(device, new Map(members.map(([name, { shape }]) => [name, shape])));
    };
    const frozenBank = bankOf("frozen");
    this.trainable = bankOf("trainable");
    this.statistics = bankOf("statistic");
    this.banks = [frozenBank, this.statistics, this.trainable];
    this.gradients = this.trainable.mirror();
    for (const [name, slabs] of this.trainable.tensors)
      slabs.forEach((slab, index) => (slab.gradient = this.gradients.tensors.get(name)![index]));
    this.write(weights);
    if (device.tuning.precision === "mixed")
      for (const chunk of [...frozenBank.chunks, ...this.trainable.chunks]) chunk.keepF16Copy();
  }

  get(name: string): Tensor {
    const [tensor, ...others] = this.slabs(name);
    if (others.length > 0) throw new TooLargeError(`${name} is too large to be one tensor on this device.`);
    return tensor;
  }

  /** @internal */
  has(name: string): boolean {
    return this.banks.some(({ tensors }) => tensors.has(name));
  }

  /** @internal */
  slabs(name: string): Tensor[] {
    const slabs = this.banks.find(({ tensors }) => tensors.has(name))?.tensors.get(name);
    if (!slabs) throw new InputError(`There is no parameter named ${name}.`);
    return slabs;
  }

  /** @internal The same weights, to which no gradient flows. */
  asConstants(): Parameters {
    const slabs = (name: string): Tensor[] => this.slabs(name).map((slab) => slab.view(slab.shape));
    return Object.assign(Object.create(this) as Parameters, { slabs });
  }

  /** `NAME.weight` and `NAME.bias`. */
  layer(name: string): Required<Affine> {
    return { weight: this.get(`${name}.weight`), bias: this.get(`${name}.bias`) };
  }

  /** Those, with `NAME.running_mean` and `NAME.running_var`. */
  normLayer(name: string): NormLayer {
    const [runningMean, runningVariance] = ["mean", "var"].map((kind) => this.get(`${name}.running_${kind}`));
    return { ...this.layer(name), runningMean, runningVariance };
  }

  write(weights: Weights): void {
    checkWeights(weights);
    for (const bank of this.banks) bank.write(weights);
  }

  async read(): Promise<Weights> {
    const weights: Weights = new Map();
    for (const bank of this.banks) for (const entry of await bank.read()) weights.set(...entry);
    return weights;
  }

  /** @internal All but the frozen ones. */
  async readChanging(): Promise<Weights> {
    return new Map([...(await this.statistics.read()), ...(await this.trainable.read())]);
  }

  dispose(): void {
    for (const bank of [...this.banks, this.gradients]) bank.dispose();
  }
}
