// The work that the tuner times: a layer of each kind, forward and backward, at a typical size.
import type { Device } from "../../gpu/device.js";
import type { Program } from "../../gpu/program.js";
import { Random } from "../../random.js";
import { attention, cast, convolution, mlp } from "../ops/index.js";
import { randomTensor } from "../self-test.js";
import { Tape } from "../tape.js";
import { product, type Tensor, type Shape } from "../tensor.js";

export interface WorkloadSize {
  images: number;
  /** Of ViT-S. The convolution has a third as many channels. */
  width: number;
  /** Of a square of patches. The convolution's images are twice as wide. */
  side: number;
}

export type Workloads = Record<"products" | "attention" | "convolutions", Workload>;

export function usualSize({ adapter }: Device): WorkloadSize {
  return { images: adapter.software ? 2 : 32, width: 384, side: 14 };
}

export function createWorkloads(device: Device, { images, width, side }: WorkloadSize): Workloads {
  const [tokens, channels, heads] = [side * side + 1, Math.ceil(width / 3), Math.ceil(width / 64)];
  const [rows, maps] = [
    [images, tokens, width],
    [images, 2 * side, 2 * side, channels],
  ];
  return {
    products: new Workload(
      device,
      {
        input: rows,
        output: rows,
        weights: [
          [4 * width, width],
          [width, 4 * width],
        ],
      },
      (x, first, second) => mlp(x, { weight: first }, { weight: second }),
    ),
    attention: new Workload(
      device,
      { input: [images, tokens, 3 * width], output: rows, weights: [] },
      (qkv) => attention(qkv, heads),
    ),
    convolutions: new Workload(
      device,
      { input: maps, output: maps, weights: [[channels, 3, 3, channels]] },
      (x, weight) => convolution(x, { weight }, { padding: 1 }),
    ),
  };
}

/** A layer with seeded random inputs, which every tuning should turn into the same results. */
export class Workload {
  private readonly input: Tensor;
  private readonly seed: Tensor;
  private readonly weights: Tensor[];

  constructor(
    private readonly device: Device,
    shapes: { input: Shape; output: Shape; weights: Shape[] },
    private readonly layer: (x: Tensor, ...weights: Tensor[]) => Tensor,
  ) {
    const random = new Random("workload");
    this.input = randomTensor(device, shapes.input, random);
    this.seed = randomTensor(device, shapes.output, random);
    this.weights = shapes.weights.map((shape) =>
      randomTensor(device, shape, random, product(shape.slice(1)) ** -0.5),
    );
    if (device.adapter.f16) for (const weight of this.weights) weight.keepF16Copy();
  }

  /** Under the device's present tuning. The outputs are the layer's, and every gradient. */
  compile(): Program<Tensor[]> {
    const { device } = this;
    return device.compile(() => {
      const tape = new Tape(device);
      const x = cast(this.input, device.activationType === "f16" ? "f16" : "f32");
      const [input, ...weights] = [x, ...this.weights].map((tensor) => tape.watch(tensor));
      const y = tape.record(() => this.layer(input, ...weights));
      return [y, ...tape.backward(y, this.seed).values()].map((tensor) => tensor.keep());
    });
  }

  dispose(): void {
    for (const tensor of [this.input, this.seed, ...this.weights]) tensor.dispose();
  }
}
