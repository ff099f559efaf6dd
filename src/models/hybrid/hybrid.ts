// What the cervical hybrid puts after its ensemble: a small Transformer, and a wide head.
import type { Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { Definition, Pass } from "../definition.js";
import { encoderBlock } from "../vit/encoder-block.js";

const GRID = 20;
const ENCODER = { patchSize: 2, width: 64, depth: 2, heads: 8, mlpWidth: 256, normEpsilon: 1e-6 };
const HIDDEN_WIDTH = 1024;

/** The backbones' pooled features become a grid, whose patches are the tokens. Gives their mean, encoded. */
function neck(layers: Layers, pooled: Value, { encoderDropout: rate = 0 }: Pass): Value {
  let stream = 0;
  const drop = rate > 0 ? (x: Value) => layers.dropout(x, { rate, stream: ++stream }) : undefined;

  const cells = layers.linear(pooled, "grid", { outputs: GRID ** 2 });
  const grid = layers.reshape(cells, [cells.shape[0], GRID, GRID, 1]);
  let tokens = layers.tokens(grid, { ...ENCODER, noClassToken: true });
  tokens = drop?.(tokens) ?? tokens;
  for (let index = 0; index < ENCODER.depth; index++)
    tokens = encoderBlock(layers, tokens, `blocks.${index}`, { ...ENCODER, layerScale: false, drop });
  return layers.mean(layers.layerNorm(tokens, "norm", { epsilon: ENCODER.normEpsilon }), 1);
}

function hidden(layers: Layers, features: Value, { headDropout: rate = 0 }: Pass): Value {
  const activated = layers.gelu(layers.linear(features, "hidden.fc", { outputs: HIDDEN_WIDTH }));
  return layers.dropout(layers.batchNorm(activated, "hidden.bn"), { rate });
}

/** `fusion` is the clause that says what the ensemble did. */
export function hybridOf(fusion: string): Pick<Definition, "neck" | "hidden" | "methods"> {
  return {
    neck,
    hidden,
    methods: ({ encoderDropout, headDropout }) =>
      `${fusion}, projected to a grid of tokens, and passed through a Transformer encoder ` +
      `(dropout ${encoderDropout}) and a head of ${HIDDEN_WIDTH} hidden units (dropout ${headDropout})`,
  };
}
