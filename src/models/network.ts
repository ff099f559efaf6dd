import type { Tensor } from "../autograd/tensor.js";
import { ConvolutionalNetwork } from "./convolutional.js";
import type { Parameters } from "../nn/parameters.js";
import type { Architecture } from "./stored.js";
import { ViT } from "./vit.js";

/** How one forward pass runs. An empty one is plain evaluation. */
export interface Pass {
  /** Set in training: each image's random bits for dropout. Batch norm then uses the batch's statistics. */
  keys?: Tensor;
  /** The hybrid's rates, in training. */
  encoderDropout?: number;
  headDropout?: number;
  /**
   * Sees each backbone's activations that Grad-CAM reads, before they are used: a CNN's last feature map,
   * [images, height, width, channels], or the last `norm1` output of a ViT, [images, tokens, width].
   */
  onActivations?(backbone: string, activations: Tensor): void;
  /** Sees a ViT's last packed projection, [images, tokens, 3 × width]. */
  onProjection?(qkv: Tensor): void;
}

/** A classifier of any architecture, on a device. */
export interface Network {
  readonly architecture: Architecture;
  readonly parameters: Parameters;
  /** What the head reads, [images, width], for normalised images [images, size, size, 3]. */
  features(images: Tensor, pass?: Pass): Tensor;
  logits(features: Tensor, pass?: Pass): Tensor;
}

export function createNetwork(architecture: Architecture, parameters: Parameters): Network {
  return architecture.family === "vit"
    ? new ViT(architecture, parameters)
    : new ConvolutionalNetwork(architecture, parameters);
}
