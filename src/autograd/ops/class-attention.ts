import forward from "#kernels/attention/class_attention.wgsl";
import backward from "#kernels/attention/class_attention_backward.wgsl";
import scoresKernel from "#kernels/attention/class_scores.wgsl";
import type { Launch } from "../../gpu/dispatch.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";
import { splitHeads } from "./attention.js";
import { reshape } from "./reshape.js";
import { softmax, softmaxBackward } from "./softmax.js";

const [KEY, VALUE] = [1, 2];

/** What `attention` gives for the first token, with no work on the others' queries: [images, 1, width]. */
export function classAttention(projection: Tensor, heads: number): Tensor {
  const qkv = splitHeads(projection, heads);
  const { device, columns: headSize } = qkv;
  const [images] = qkv.shape;
  const probabilities = classProbabilities(qkv);
  const output = qkv.like({ shape: [images, heads, headSize] });
  device.launch(forward, { ...overQuadsOf(output, qkv), bind: { qkv, probabilities, output } });

  differentiate(output, [qkv], (dy, gradients) => {
    const dScores = softmaxBackward(probabilities, dotProducts(dy, qkv, { part: VALUE, scale: 1 }));
    const dQkv = qkv.like();
    device.launch(backward, {
      ...overQuadsOf(output, qkv),
      bind: { qkv, probabilities, scores_gradient: dScores, output_gradient: dy, qkv_gradient: dQkv },
    });
    gradients.add(qkv, dQkv);
  });
  return reshape(output, [images, 1, heads * headSize]);
}

/** For qkv [images, tokens, 3, heads, head size], how the first token attends: [images, heads, tokens]. It has no gradient. */
export function classProbabilities(qkv: Tensor): Tensor {
  return softmax(dotProducts(qkv, qkv, { part: KEY }));
}

/** Each image's first [heads, head size] of `vectors`, with one part of each of its tokens. */
function dotProducts(vectors: Tensor, qkv: Tensor, params: { part: number; scale?: number }): Tensor {
  const [images, tokens, , heads] = qkv.shape;
  const scores = qkv.like({ shape: [images, heads, tokens], dtype: "f32" });
  qkv.device.launch(scoresKernel, {
    ...overQuadsOf(scores, qkv, { ...params, vectors_stride: (vectors.rows / images) * vectors.quads }),
    bind: { qkv, vectors, scores },
  });
  return scores;
}

function overQuadsOf(owned: Tensor, qkv: Tensor, params: Launch["params"] = {}): Omit<Launch, "bind"> {
  const [, tokens, , heads, headSize] = qkv.shape;
  const count = owned.rows * owned.quads;
  const shared = { count, tokens, heads, head_quads: qkv.quads, scale: headSize ** -0.5 };
  return { threads: count, params: { ...shared, part: 0, vectors_stride: 0, ...params } };
}
