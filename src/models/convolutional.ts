import { batchNorm, cast, concatenate, globalAveragePool, linear } from "../autograd/ops/index.js";
import { Tensor } from "../autograd/tensor.js";
import { deviceLayers } from "./cnn/device-layers.js";
import { membersOf, type Member } from "./cnn/members.js";
import { encodePooled, hiddenLayer } from "./hybrid.js";
import { headOf } from "./layout.js";
import type { Network, Pass } from "./network.js";
import type { Parameters } from "../nn/parameters.js";
import type { CnnArchitecture, EnsembleArchitecture, Normalisation } from "./stored.js";

/** One CNN, an ensemble of them, or the hybrid. Under mixed precision, all after the pooling is in f32. */
export class ConvolutionalNetwork implements Network {
  private readonly members: Member[];

  constructor(
    readonly architecture: CnnArchitecture | EnsembleArchitecture,
    readonly parameters: Parameters,
  ) {
    this.members = membersOf(architecture);
  }

  get pooledWidth(): number {
    return this.members.reduce((sum, { channels }) => sum + channels, 0);
  }

  /** The mean of each backbone's last feature map, side by side. */
  pooled(images: Tensor, pass: Pass = {}): Tensor {
    const means = this.members.map(({ name, define, prefix, epsilon, input }) => {
      const layers = deviceLayers(this.parameters, { prefix, epsilon, training: !!pass.keys });
      const map = define(layers, input ? normalised(images, input) : images);
      pass.onActivations?.(name, map);
      return globalAveragePool(cast(map, "f32"));
    });
    return means.length > 1 ? concatenate(means) : means[0];
  }

  /** From `pooled` to `features`. */
  encode(pooled: Tensor, pass: Pass = {}): Tensor {
    return this.architecture.name === "hybrid" ? encodePooled(this.parameters, pooled, pass) : pooled;
  }

  features(images: Tensor, pass?: Pass): Tensor {
    return this.encode(this.pooled(images, pass), pass);
  }

  logits(features: Tensor, pass: Pass = {}): Tensor {
    const { architecture, parameters } = this;
    const hidden = architecture.name === "hybrid" ? hiddenLayer(parameters, features, pass) : features;
    return linear(hidden, parameters.layer(headOf(architecture)));
  }
}

function normalised(images: Tensor, { mean, std }: Normalisation): Tensor {
  const [weight, bias, runningMean, runningVariance] = [
    [1, 1, 1],
    [0, 0, 0],
    mean,
    std.map((value) => value ** 2),
  ].map((values) => Tensor.from(images.device, [3], values));
  // The padding of a pixel has no variance, so even here the epsilon cannot be 0.
  return batchNorm(images, { weight, bias, runningMean, runningVariance }, { epsilon: 1e-12 });
}
