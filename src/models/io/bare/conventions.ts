// What a file of weights cannot say, as its family usually has it.
import { backboneNamed } from "../../cnn/backbones.js";
import { SIGNED_UNIT_RANGE, IMAGENET, type Normalisation } from "../../stored.js";
import { architectureNamed, architectureNames, DINOV3, TIMM_NORM_EPSILON } from "../../vit/architectures.js";
import type { ViTShapes } from "./architecture.js";
import { isDinov3, type Network } from "./networks.js";
import type { Settings } from "./settings.js";

export type Conventions = Required<Pick<Settings, "size" | "crop" | "filter" | "mean" | "std">> &
  Pick<Settings, "heads" | "pool">;

const RESIZING = { crop: 0.875, filter: "bicubic" } as const;
const CLIP: Normalisation = {
  mean: [0.48145466, 0.4578275, 0.40821073],
  std: [0.26862954, 0.26130258, 0.27577711],
};

/** These have the tensors of a ViT that takes ImageNet's colours, so only their published names tell them apart. */
const BY_NAME: [RegExp, Normalisation][] = [
  [/endovit/i, { mean: [0.3464, 0.228, 0.2228], std: [0.252, 0.2128, 0.2093] }],
  [/hibou/i, { mean: [0.7068, 0.5755, 0.722], std: [0.195, 0.2316, 0.1816] }],
  [/h0.?mini/i, { mean: [0.707223, 0.578729, 0.703617], std: [0.211883, 0.230117, 0.177517] }],
  [/augreg|kaiko/i, SIGNED_UNIT_RANGE],
];

export function vitConventions(shapes: ViTShapes, network: Network, source: string): Conventions {
  const { width, patchSize, grid, noClassToken, normAfterPooling } = shapes;
  const name = source.startsWith("hf:") ? source : source.split(/[/\\]/).at(-1)!;
  const isClip = /(^|\.)visual\.trunk\.$/.test(network.prefix);
  const isMocoSmall = width === 384 && /(base|momentum)_encoder\.$/.test(network.prefix);
  const isTimmDinov3 = network.tensors.get("blocks.0.gamma_1")?.origins[0].endsWith(".gamma_1");
  const usual = isClip ? CLIP : isTransformersViT(network) ? SIGNED_UNIT_RANGE : IMAGENET;
  return {
    heads: isMocoSmall
      ? 12
      : architectureNames.map(architectureNamed).find((known) => known.width === width)?.heads,
    // timm averages DINOv3's patches, where Meta and Transformers take its class token.
    pool: noClassToken || normAfterPooling || isTimmDinov3 ? "avg" : "token",
    // DINOv2 has positions for 518 px, and its authors classify at 224.
    size: grid * patchSize === 518 ? 224 : grid * patchSize,
    ...RESIZING,
    ...((isClip || shapes.ropeBase) && { crop: 1 }),
    ...(BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? usual),
  };
}

export function cnnConventions(backbone: string): Conventions {
  const size = /inception|xception/.test(backbone) ? 299 : 224;
  return { size, ...RESIZING, ...backboneNamed(backbone).normalisation };
}

export function normEpsilonOf(network: Network): number {
  if (isDinov3(network.tensors)) return DINOV3.normEpsilon;
  return isTransformersViT(network) ? 1e-12 : TIMM_NORM_EPSILON;
}

/** DINOv2, known by its mask token, resamples its positions with no antialiasing unless it has registers. */
export function antialiasesPositions({ tensors, naming }: Network): boolean {
  const isDinov2 = tensors.has("mask_token") && tensors.has("blocks.0.ls1.gamma");
  return tensors.has("reg_token") || !(isDinov2 || naming.library === "transformers");
}

/** Transformers' `vit`, and not its `dinov2`. */
function isTransformersViT({ naming, tensors }: Network): boolean {
  return naming.library === "transformers" && !tensors.has("blocks.0.ls1.gamma") && !isDinov3(tensors);
}
