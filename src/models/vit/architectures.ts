import { InputError } from "../../errors.js";
import type { ViTArchitecture } from "../stored.js";
import type { Variations } from "./variations.js";

/** The LayerNorm epsilon of timm's plain ViT. A config.json cannot change it. */
export const TIMM_NORM_EPSILON = 1e-6;

const sizes = {
  tiny: { width: 192, depth: 12, heads: 3, mlpWidth: 768 },
  wee: { width: 256, depth: 14, heads: 4, mlpWidth: 1280 },
  little: { width: 320, depth: 14, heads: 5, mlpWidth: 1792 },
  small: { width: 384, depth: 12, heads: 6, mlpWidth: 1536 },
  medium: { width: 512, depth: 12, heads: 8, mlpWidth: 2048 },
  base: { width: 768, depth: 12, heads: 12, mlpWidth: 3072 },
  large: { width: 1024, depth: 24, heads: 16, mlpWidth: 4096 },
  huge: { width: 1280, depth: 32, heads: 16, mlpWidth: 5120 },
  giant: { width: 1408, depth: 40, heads: 16, mlpWidth: 6144 },
  gigantic: { width: 1664, depth: 48, heads: 16, mlpWidth: 8192 },
};
type Size = keyof typeof sizes;

function plain(family: "vit" | "deit", size: Size, patchSize: number, imageSize: number): ViTArchitecture {
  const name = `${family}_${size}_patch${patchSize}_${imageSize}`;
  return {
    family: "vit",
    name,
    imageSize,
    patchSize,
    ...sizes[size],
    normEpsilon: TIMM_NORM_EPSILON,
    layerScale: false,
  };
}

function dinov2(size: Size): ViTArchitecture {
  return { ...plain("vit", size, 14, 518), name: `vit_${size}_patch14_dinov2`, layerScale: true };
}

function dinov2WithRegisters(size: Size): ViTArchitecture {
  return { ...dinov2(size), name: `vit_${size}_patch14_reg4_dinov2`, registers: 4, patchPositionsOnly: true };
}

/** Its name is the only way to have timm build a plain ViT with SwiGLU, so a model of any size is saved under it. */
const DINOV2_GIANT: ViTArchitecture = {
  ...dinov2("giant"),
  width: 1536,
  heads: 24,
  mlpWidth: 4096,
  swiglu: true,
};

export const DINOV3 = { normEpsilon: 1e-5, ropeBase: 100 } as const;

/** timm has each under two names, for weights with and without the biases of the queries and values. */
function dinov3(size: Size, { swiglu = false } = {}): ViTArchitecture[] {
  const name = `vit_${size}${swiglu ? "_plus" : ""}_patch16_dinov3`;
  const variations = { registers: 4, averagePooling: true, ...(swiglu && { swiglu }) };
  const network = { ...plain("vit", size, 16, 256), ...DINOV3, layerScale: true, ...variations };
  return [name, `${name}_qkvb`].map((each) => ({ ...network, name: each }));
}

const AVERAGED: Variations = {
  noClassToken: true,
  patchPositionsOnly: true,
  averagePooling: true,
  normAfterPooling: true,
};

/** timm's own ViTs with registers, and global average pooling in place of a class token. */
function averaged(size: Size, registers: number): ViTArchitecture {
  const name = `vit_${size}_patch16_reg${registers}_gap_256`;
  return { ...plain("vit", size, 16, 256), name, layerScale: size !== "base", registers, ...AVERAGED };
}

/** Only names that timm registers, so that it can build whatever is saved under one. */
const architectures = [
  ...[224, 384].flatMap((imageSize) => [
    plain("vit", "tiny", 16, imageSize),
    plain("vit", "small", 16, imageSize),
    plain("vit", "small", 32, imageSize),
    plain("vit", "base", 16, imageSize),
    plain("vit", "base", 32, imageSize),
    plain("vit", "large", 16, imageSize),
    plain("vit", "large", 32, imageSize),
  ]),
  plain("vit", "small", 8, 224),
  plain("vit", "base", 8, 224),
  plain("vit", "large", 14, 224),
  plain("vit", "huge", 14, 224),
  plain("vit", "giant", 14, 224),
  plain("vit", "gigantic", 14, 224),
  plain("deit", "tiny", 16, 224),
  plain("deit", "small", 16, 224),
  plain("deit", "base", 16, 224),
  plain("deit", "base", 16, 384),
  dinov2("small"),
  dinov2("base"),
  dinov2("large"),
  dinov2WithRegisters("small"),
  dinov2WithRegisters("base"),
  dinov2WithRegisters("large"),
  DINOV2_GIANT,
  { ...DINOV2_GIANT, name: "vit_giant_patch14_reg4_dinov2", registers: 4, patchPositionsOnly: true },
  ...dinov3("small"),
  ...dinov3("small", { swiglu: true }),
  ...dinov3("base"),
  ...dinov3("large"),
  averaged("wee", 1),
  averaged("little", 1),
  averaged("little", 4),
  averaged("medium", 1),
  averaged("medium", 4),
  averaged("base", 4),
];

export const PRETRAINED: ReadonlyMap<string, string> = new Map([
  ["vit_small_patch16_224", "hf:timm/vit_small_patch16_224.augreg_in21k"],
  ["vit_small_patch14_dinov2", "hf:facebook/dinov2-small"],
  ["vit_small_patch14_reg4_dinov2", "hf:timm/vit_small_patch14_reg4_dinov2.lvd142m"],
]);

export const architectureNames: readonly string[] = architectures.map(({ name }) => name).sort();

export function architectureNamed(name: string): ViTArchitecture {
  const architecture = architectures.find((known) => known.name === name);
  if (architecture) return { ...architecture };
  throw new InputError(
    `The architecture "${name}" is not supported. Use one of ${architectureNames.join(", ")}.`,
  );
}

/** The timm name that needs the fewest overrides to describe this architecture. */
export function nearestName(architecture: Omit<ViTArchitecture, "name">): string {
  const traits = ["layerScale", "width", "depth", "heads", "patchSize", "imageSize", "noClassToken"] as const;
  const shared = (known: ViTArchitecture): number =>
    traits.filter((trait) => known[trait] === architecture[trait]).length;
  const alike = architectures.filter(
    (known) =>
      !known.swiglu === !architecture.swiglu &&
      !known.ropeBase === !architecture.ropeBase &&
      (known.ropeBase || !known.registers === !architecture.registers),
  );
  return alike.reduce((best, known) => (shared(known) > shared(best) ? known : best)).name;
}
