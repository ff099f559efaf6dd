// What the cervical hybrid puts after its ensemble: a small Transformer, and a wide head.
import { assembleTokens } from "../autograd/ops/assemble-tokens.js";
import {
  batchNorm,
  dropout,
  gelu,
  layerNorm,
  linear,
  mean,
  patchEmbedding,
  reshape,
} from "../autograd/ops/index.js";
import type { Tensor } from "../autograd/tensor.js";
import { NORM_TENSORS } from "./cnn/outline.js";
import { encoderBlock, encoderShapes, layerShapes } from "./encoder-block.js";
import type { Pass } from "./network.js";
import type { Parameters } from "../nn/parameters.js";

const GRID = 20;
const PATCH = 2;
const ENCODER = { width: 64, depth: 2, heads: 8, mlpWidth: 256, normEpsilon: 1e-6, layerScale: false };
export const HIDDEN_WIDTH: number = 1024;

/** The backbones' pooled features become a grid, whose patches are the tokens. Gives their mean, encoded. */
export function encodePooled(
  parameters: Parameters,
  pooled: Tensor,
  { keys, encoderDropout: rate = 0 }: Pass,
): Tensor {
  let stream = 0;
  const drop = keys && rate > 0 ? (x: Tensor) => dropout(x, { rate, keys, stream: ++stream }) : undefined;

  const grid = reshape(linear(pooled, parameters.layer("grid")), [pooled.rows, GRID, GRID, 1]);
  const patches = patchEmbedding(grid, parameters.layer("patch_embed.proj"));
  let tokens = assembleTokens(patches, undefined, parameters.get("pos_embed"));
  tokens = drop?.(tokens) ?? tokens;
  for (let index = 0; index < ENCODER.depth; index++) {
    tokens = encoderBlock(parameters, `blocks.${index}`, tokens, { ...ENCODER, drop });
  }
  return mean(layerNorm(tokens, parameters.layer("norm"), { epsilon: ENCODER.normEpsilon }), 1);
}

/** The head, up to its last linear layer. */
export function hiddenLayer(
  parameters: Parameters,
  features: Tensor,
  { keys, headDropout: rate = 0 }: Pass,
): Tensor {
  const activated = gelu(linear(features, parameters.layer("hidden.fc")));
  const normed = batchNorm(activated, parameters.normLayer("hidden.bn"), { training: !!keys });
  return keys ? dropout(normed, { rate, keys }) : normed;
}

export function hybridShapes(pooledWidth: number): [string, number[]][] {
  const { width } = ENCODER;
  return [
    ...layerShapes("grid", GRID ** 2, pooledWidth),
    ...layerShapes("patch_embed.proj", width, 1, PATCH, PATCH),
    ["pos_embed", [1, (GRID / PATCH) ** 2, width]],
    ...encoderShapes(ENCODER),
    ...layerShapes("hidden.fc", HIDDEN_WIDTH, width),
    ...NORM_TENSORS.map((role): [string, number[]] => [`hidden.bn.${role}`, [HIDDEN_WIDTH]]),
  ];
}
