import { product } from "../autograd/tensor.js";
import { Random } from "../random.js";
import type { HostTensor } from "./stored.js";

/**
 * A new tensor: a Transformer's as timm starts it, and a CNN's filters with He's variance.
 * Each name has draws of its own, whatever else is new.
 */
export function initialTensor(name: string, shape: number[], seed: number): HostTensor {
  const draw = drawFor(name, shape, new Random(name, seed));
  return { shape, values: new Float32Array(product(shape)).map(draw) };
}

function drawFor(name: string, shape: number[], random: Random): () => number {
  if (name === "cls_token") return () => 1e-6 * random.normal();
  if (/\.(bias|running_mean)$/.test(name)) return () => 0;
  if (name.endsWith(".gamma")) return () => 1e-5;
  if (shape.length === 1) return () => 1;
  if (shape.length < 4) return () => 0.02 * random.normal();
  // timm leaves the patch embedding as PyTorch makes it.
  const bound = Math.sqrt((name.startsWith("patch_embed.") ? 1 : 6) / product(shape.slice(1)));
  return () => random.uniform(-bound, bound);
}
