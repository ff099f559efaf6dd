import gradCamKernel from "#kernels/explain/grad_cam.wgsl";
import seedKernel from "#kernels/explain/grad_cam_seed.wgsl";
import { splitHeads } from "../autograd/ops/attention.js";
import { classProbabilities } from "../autograd/ops/class-attention.js";
import { mean } from "../autograd/ops/index.js";
import { sumInto } from "../autograd/launchers/reductions.js";
import type { Tensor } from "../autograd/tensor.js";

/** Keeps small gradients from vanishing in f16. A power of two, so it is undone exactly. */
const GRADIENT_SCALE = 256;

/** The class token's attention, averaged over heads: [images, tokens, 3 × width] to [images, tokens]. */
export function classTokenAttention(projection: Tensor, heads: number): Tensor {
  return mean(classProbabilities(splitHeads(projection, heads)), 1);
}

/** Where Grad-CAM's backward pass starts: at the `chosen` class, or if that is none, at the largest logit. */
export function gradCamSeed(logits: Tensor, chosen: Tensor): Tensor {
  const [images, classes] = logits.shape;
  const seed = logits.like();
  logits.device.launch(seedKernel, {
    bind: { logits, chosen, seed },
    params: { images, classes, scale: GRADIENT_SCALE },
    threads: images,
  });
  return seed;
}

/** Weighs each channel by its mean gradient: two of [images, cells, channels] to [images, cells]. */
export function gradCam(activations: Tensor, gradient: Tensor): Tensor {
  const [images, cells, channels] = activations.shape;
  const weights = gradient.like({ shape: [images, channels], dtype: "f32" });
  sumInto(weights, gradient, {
    outer: images,
    scale: 1 / cells / GRADIENT_SCALE,
  });
  const heat = weights.like({ shape: [images, cells] });
  const count = heat.rows * heat.quads;
  heat.device.launch(gradCamKernel, {
    bind: { activations, weights, heat },
    params: { count, places: cells, channel_quads: weights.quads },
    threads: count,
  });
  return heat;
}
