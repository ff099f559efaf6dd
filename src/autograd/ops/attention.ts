import { InputError } from "../../errors.js";
import { attentionCore } from "../launchers/attention-cores.js";
import { expectAxes } from "../shapes.js";
import { differentiate } from "../tape.js";
import { formatShape, type Tensor } from "../tensor.js";
import { reshape } from "./reshape.js";

export const LARGEST_HEAD: number = 128;

/** Multi-head self-attention on a packed projection: [images, tokens, 3 × width] to [images, tokens, width]. */
export function attention(qkv: Tensor, heads: number): Tensor {
  expectAxes("attention", "qkv", qkv, ["images", "tokens", "3 × width"]);
  const [images, tokens, packed] = qkv.shape;
  const headSize = packed / 3 / heads;
  if (!Number.isInteger(headSize) || headSize > LARGEST_HEAD) {
    const shape = formatShape(qkv.shape);
    throw new InputError(`attention: ${shape} is not 3 × ${heads} heads of a size up to ${LARGEST_HEAD}.`);
  }
  const output = attendByHead(reshape(qkv, [images, tokens, 3, heads, headSize]));
  return reshape(output, [images, tokens, heads * headSize]);
}

function attendByHead(qkv: Tensor): Tensor {
  const [images, tokens, , heads, headSize] = qkv.shape;
  const core = attentionCore(qkv);
  const output = qkv.like({ shape: [images, tokens, heads, headSize] });
  const logsumexp = qkv.like({ shape: [images, heads, tokens], dtype: "f32" });
  core.forward({ qkv, output, logsumexp });

  return differentiate(output, [qkv], (dy, gradients) => {
    const dQkv = qkv.like();
    core.backward({
      qkv,
      output,
      logsumexp,
      output_gradient: dy,
      deltas: logsumexp.like(),
      qkv_gradient: dQkv,
    });
    gradients.add(qkv, dQkv);
  });
}
