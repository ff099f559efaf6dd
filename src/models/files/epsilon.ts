import type { Weights } from "../stored.js";

const writesResidualStream =
  /^(cls_token|pos_embed|patch_embed\.proj\..+|blocks\.\d+\.(attn\.proj|mlp\.fc2)\..+)$/;

/**
 * The weights that compute the same function under another LayerNorm epsilon.
 *
 * LayerNorm(s·x) with epsilon s²·ε equals LayerNorm(x) with ε, and a pre-norm ViT reads its residual stream
 * only through LayerNorms. So it is enough to multiply whatever writes to that stream by s.
 */
export function convertEpsilon(weights: Weights, from: number, to: number): Weights {
  if (from === to) return weights;
  const scale = Math.sqrt(to / from);
  const converted = new Map(weights);
  for (const [name, { shape, values }] of weights) {
    if (writesResidualStream.test(name)) converted.set(name, { shape, values: values.map((x) => x * scale) });
  }
  return converted;
}
