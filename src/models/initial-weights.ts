import { product } from "../autograd/tensor.js";
import { Random } from "../random.js";
import type { HostTensor, ViTArchitecture } from "./stored.js";

/** A new tensor of a ViT, as timm starts it. Each name has draws of its own, whatever else is new. */
export function initialTensor(
  name: string,
  shape: number[],
  architecture: ViTArchitecture,
  seed: number,
): HostTensor {
  const random = new Random(name, seed);
  const draw = drawFor(name, architecture, random);
  return { shape, values: new Float32Array(product(shape)).map(draw) };
}

function drawFor(name: string, { patchSize }: ViTArchitecture, random: Random): () => number {
  // timm leaves the convolution as PyTorch makes it.
  const bound = 1 / Math.sqrt(3 * patchSize ** 2);
  if (name.startsWith("patch_embed.")) return () => random.uniform(-bound, bound);
  if (name === "cls_token") return () => 1e-6 * random.normal();
  if (name.endsWith(".bias")) return () => 0;
  if (name.endsWith(".gamma")) return () => 1e-5;
  if (/norm\d?\.weight$/.test(name)) return () => 1;
  return () => 0.02 * random.normal();
}
