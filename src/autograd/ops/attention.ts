import { InputError } from "../../errors.js";
import { coreOf } from "../cores/index.js";
import { expectAxes } from "../shapes.js";
import { differentiate } from "../tape.js";
import { formatShape, type Tensor } from "../tensor.js";
import { reshape } from "./reshape.js";

export const LARGEST_HEAD: number = 128;

/** Multi-head self-attention on a packed projection: [images, tokens, 3 × width] to [images, tokens, width]. */
export function attention(qkv: Tensor, heads: number): Tensor {
  const output = attendByHead(splitHeads(qkv, heads));
  return reshape(output, qkv.shape.with(2, qkv.columns / 3));
}

/** A packed projection as [images, tokens, 3, heads, head size]. */
export function splitHeads(qkv: Tensor, heads: number): Tensor {
  expectAxes("attention", "qkv", qkv, ["images", "tokens", "3 × width"]);
  const [images, tokens, packed] = qkv.shape;
  const headSize = packed / 3 / heads;
  if (!Number.isInteger(headSize) || headSize > LARGEST_HEAD) {
    const shape = formatShape(qkv.shape);
    throw new InputError(`attention: ${shape} is not 3 × ${heads} heads of a size up to ${LARGEST_HEAD}.`);
  }
  return reshape(qkv, [images, tokens, 3, heads, headSize]);
}

function attendByHead(qkv: Tensor): Tensor {
  const [images, tokens, , heads, headSize] = qkv.shape;
  const kernels = coreOf(qkv.device).attention(qkv);
  const output = qkv.like({ shape: [images, tokens, heads, headSize] });
  const logsumexp = qkv.like({ shape: [images, heads, tokens], dtype: "f32" });
  kernels.forward({ qkv, output, logsumexp });

  return differentiate(output, [qkv], (dy, gradients) => {
    const dQkv = qkv.like();
    kernels.backward({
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
