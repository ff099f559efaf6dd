import { assembleTokens } from "../autograd/ops/assemble-tokens.js";
import { layerNorm, linear, patchEmbedding, reshape, slice } from "../autograd/ops/index.js";
import type { Tensor } from "../autograd/tensor.js";
import { encoderBlock } from "./encoder-block.js";
import type { Network, Pass } from "./network.js";
import type { Parameters } from "../nn/parameters.js";
import type { ViTArchitecture } from "./stored.js";

/** timm's VisionTransformer. Under mixed precision, the residual stream and what follows it stay in f32. */
export class ViT implements Network {
  constructor(
    readonly architecture: ViTArchitecture,
    readonly parameters: Parameters,
  ) {}

  /** Every block's output, [images, tokens, width], for normalised images [images, size, size, 3]. */
  blockOutputs(images: Tensor, pass: Pass = {}): Tensor[] {
    const { parameters, architecture } = this;
    const { depth, name } = architecture;
    const observed = {
      ...architecture,
      onNormed: (tokens: Tensor) => pass.onActivations?.(name, tokens),
      onProjection: (qkv: Tensor) => pass.onProjection?.(qkv),
    };
    const patches = patchEmbedding(images, parameters.layer("patch_embed.proj"));
    let tokens = assembleTokens(patches, parameters.get("cls_token"), parameters.get("pos_embed"));
    return Array.from({ length: depth }, (_, index) => {
      tokens = encoderBlock(
        parameters,
        `blocks.${index}`,
        tokens,
        index === depth - 1 ? observed : architecture,
      );
      return tokens;
    });
  }

  finalNorm(tokens: Tensor): Tensor {
    return layerNorm(tokens, this.parameters.layer("norm"), {
      epsilon: this.architecture.normEpsilon,
      dtype: "f32",
    });
  }

  /** The last block's class token after the final norm, [images, width]. */
  features(images: Tensor, pass?: Pass): Tensor {
    return this.finalNorm(classTokenOf(this.blockOutputs(images, pass).at(-1)!));
  }

  logits(features: Tensor): Tensor {
    return linear(features, this.parameters.layer("head"));
  }
}

export function classTokenOf(tokens: Tensor): Tensor {
  const [images, , width] = tokens.shape;
  return reshape(slice(tokens, 1, 0, 1), [images, width]);
}

export function patchTokensOf(tokens: Tensor): Tensor {
  return slice(tokens, 1, 1);
}
