import { channelsOf, type Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { ViTArchitecture } from "../stored.js";
import { prefixLength, type Variations } from "./variations.js";

export interface BlockOptions extends Pick<
  ViTArchitecture,
  "heads" | "mlpWidth" | "normEpsilon" | "layerScale" | keyof Variations
> {
  /** Dropout on each branch's output. */
  drop?: (branch: Value) => Value;
  /** Gives the first token alone, which still attends to all. */
  classTokenOnly?: boolean;
  /** These see the attention's input and its projection, before they are used. */
  onNormed?: (tokens: Value) => void;
  onProjection?: (qkv: Value) => void;
}

/** timm's pre-norm Transformer block. Under mixed precision, the residual stream stays in f32. */
export function encoderBlock(layers: Layers, input: Value, block: string, options: BlockOptions): Value {
  const [outputs, { heads, mlpWidth, swiglu, ropeBase }] = [channelsOf(input), options];
  const norm = (x: Value, name: string): Value =>
    layers.layerNorm(x, `${block}.${name}`, { epsilon: options.normEpsilon, narrow: true });
  // The branch adds the residual in its own last kernel, unless something comes between.
  const addBranch = (residual: Value, index: number, branch: (residual?: Value) => Value): Value => {
    // timm builds the ViTs that have rotary positions from another class, with other names.
    const scale = ropeBase ? `gamma_${index}` : `ls${index}.gamma`;
    if (options.layerScale) return layers.layerScale(branch(), `${block}.${scale}`, residual);
    return options.drop ? layers.add(residual, options.drop(branch())) : branch(residual);
  };

  const attending = norm(input, "norm1");
  options.onNormed?.(attending);
  const qkv = ropeBase
    ? layers.rotary(layers.projectionWithoutKeyBias(attending, `${block}.attn`), {
        heads,
        prefix: prefixLength(options),
        base: ropeBase,
      })
    : layers.linear(attending, `${block}.attn.qkv`, { outputs: 3 * outputs });
  options.onProjection?.(qkv);
  const [attended, kept] = options.classTokenOnly
    ? [layers.classAttention(qkv, heads), layers.slice(input, 1, 0, 1)]
    : [layers.attention(qkv, heads), input];
  const middle = addBranch(kept, 1, (residual) =>
    layers.linear(attended, `${block}.attn.proj`, { outputs, residual }),
  );

  const normed = norm(middle, "norm2");
  return addBranch(middle, 2, (residual) => {
    if (!swiglu) return layers.mlp(normed, `${block}.mlp`, { hidden: mlpWidth, outputs, residual });
    const gated = layers.swiglu(layers.linear(normed, `${block}.mlp.fc1`, { outputs: 2 * mlpWidth }));
    return layers.linear(gated, `${block}.mlp.fc2`, { outputs, residual });
  });
}
