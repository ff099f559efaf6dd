import {
  assembleTokens,
  attention,
  layerNorm,
  linear,
  mlp,
  patchEmbedding,
  reshape,
  scaleColumns,
  slice,
} from "../autograd/ops/index.js";
import type { Tensor } from "../autograd/tensor.js";
import type { DType } from "../gpu/kernel.js";
import type { Network, Pass } from "./network.js";
import type { Parameters } from "./parameters.js";
import type { ViTArchitecture } from "./stored.js";

/** timm's VisionTransformer. Under mixed precision, the residual stream and what follows it stay in f32. */
export class ViT implements Network {
  constructor(
    readonly architecture: ViTArchitecture,
    readonly parameters: Parameters,
  ) {}

  /** Every block's output, [images, tokens, width], for normalised images [images, size, size, 3]. */
  blockOutputs(images: Tensor, pass: Pass = {}): Tensor[] {
    const { parameters } = this;
    const { depth } = this.architecture;
    const patches = patchEmbedding(images, parameters.layer("patch_embed.proj"));
    let tokens = assembleTokens(patches, parameters.get("cls_token"), parameters.get("pos_embed"));
    return Array.from({ length: depth }, (_, index) => {
      tokens = this.block(tokens, `blocks.${index}`, index === depth - 1 ? pass : {});
      return tokens;
    });
  }

  finalNorm(tokens: Tensor): Tensor {
    return this.norm(tokens, "norm", "f32");
  }

  /** The last block's class token after the final norm, [images, width]. */
  features(images: Tensor, pass?: Pass): Tensor {
    return this.finalNorm(classTokenOf(this.blockOutputs(images, pass).at(-1)!));
  }

  logits(features: Tensor): Tensor {
    return linear(features, this.parameters.layer("head"));
  }

  private block(input: Tensor, block: string, pass: Pass): Tensor {
    const layer = (name: string): ReturnType<Parameters["layer"]> =>
      this.parameters.layer(`${block}.${name}`);
    const { activationType } = input.device;

    const attending = this.norm(input, `${block}.norm1`, activationType);
    pass.onActivations?.(this.architecture.name, attending);
    const qkv = linear(attending, layer("attn.qkv"));
    pass.onProjection?.(qkv);
    const attended = attention(qkv, this.architecture.heads);
    const middle = this.addBranch(input, `${block}.ls1`, (skip) =>
      linear(attended, layer("attn.proj"), skip),
    );

    const normed = this.norm(middle, `${block}.norm2`, activationType);
    return this.addBranch(middle, `${block}.ls2`, (skip) =>
      mlp(normed, layer("mlp.fc1"), layer("mlp.fc2"), skip),
    );
  }

  /** The branch adds the residual in its own last kernel, unless LayerScale comes between. */
  private addBranch(residual: Tensor, scale: string, branch: (residual?: Tensor) => Tensor): Tensor {
    if (!this.architecture.layerScale) return branch(residual);
    return scaleColumns(branch(), this.parameters.get(`${scale}.gamma`), residual);
  }

  private norm(x: Tensor, name: string, dtype: DType): Tensor {
    return layerNorm(x, this.parameters.layer(name), { epsilon: this.architecture.normEpsilon, dtype });
  }
}

export function classTokenOf(tokens: Tensor): Tensor {
  const [images, , width] = tokens.shape;
  return reshape(slice(tokens, 1, 0, 1), [images, width]);
}

export function patchTokensOf(tokens: Tensor): Tensor {
  return slice(tokens, 1, 1);
}
