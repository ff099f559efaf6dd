import forward from "#kernels/attention/head_scores.wgsl";
import backward from "#kernels/attention/head_scores_backward.wgsl";
import { expectAxes, expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

/**
 * The scores of one query an image: a query [images, heads, head size] and keys
 * [images, tokens, heads, head size] give scale × their dot products, as [images, heads, tokens].
 */
export function headScores(query: Tensor, keys: Tensor, scale: number): Tensor {
  expectAxes("headScores", "the keys", keys, ["images", "tokens", "heads", "head size"]);
  const [images, tokens, heads, headSize] = keys.shape;
  expectShape("headScores", "the query", query, [images, heads, headSize]);
  const overQuadsOf = ({ rows, quads }: Tensor): { threads: number; params: Record<string, number> } => ({
    threads: rows * quads,
    params: { count: rows * quads, tokens, heads, head_quads: query.quads, scale },
  });

  const scores = query.like({ shape: [images, heads, tokens] });
  query.device.launch(forward, { ...overQuadsOf(scores), bind: { query, keys, scores } });

  return differentiate(scores, [query, keys], (dy, gradients) => {
    const bind = { query, keys, dy, query_gradient: query.like(), keys_gradient: keys.like() };
    query.device.launch(backward, { ...overQuadsOf(query), bind });
    gradients.add(query, bind.query_gradient);
    gradients.add(keys, bind.keys_gradient);
  });
}
