// timm's VisionTransformer.
import { LARGEST_HEAD } from "../../autograd/ops/attention.js";
import type { Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import { counted } from "../../phrases.js";
import type { Encoding, Family, Pass } from "../definition.js";
import { SIGNED_UNIT_RANGE, MOST_BLOCKS, type ViTArchitecture } from "../stored.js";
import { architectureNamed, architectureNames, PRETRAINED } from "./architectures.js";
import { encoderBlock } from "./encoder-block.js";
import { prefixLength } from "./variations.js";

/** The fewest patches along a side. No pretrained ViT has a coarser grid. */
const FEWEST_PATCHES = 7;

function backbone(layers: Layers, images: Value, architecture: ViTArchitecture, pass: Pass): Encoding {
  const { name, depth, heads, normEpsilon: epsilon, averagePooling, normAfterPooling } = architecture;
  const observed = {
    ...architecture,
    classTokenOnly: pass.skipsLastPatches && !averagePooling,
    // The final patch tokens have no gradient where only the class token is read.
    onNormed: averagePooling ? undefined : (tokens: Value) => pass.onActivations?.(name, tokens),
    onProjection: (qkv: Value) => pass.onProjection?.(qkv, heads),
  };
  let tokens = layers.tokens(images, architecture);
  const outputs = Array.from({ length: depth }, (_, index) => {
    layers.beginBlock();
    return (tokens = encoderBlock(
      layers,
      tokens,
      `blocks.${index}`,
      index === depth - 1 ? observed : architecture,
    ));
  });

  // The final norm trains unless the whole backbone is frozen.
  layers.beginBlock(Infinity);
  const finalNorm = (x: Value): Value => (normAfterPooling ? x : layers.layerNorm(x, "norm", { epsilon }));
  const map = finalNorm(tokens);
  if (averagePooling) pass.onActivations?.(name, map);
  const tokensAfter = (block: number): Value =>
    outputs.at(block) === tokens ? map : finalNorm(outputs.at(block)!);
  return { map, pooled: pool(layers, map, architecture), tokensAfter };
}

function pool(layers: Layers, tokens: Value, architecture: ViTArchitecture): Value {
  const { averagePooling, normAfterPooling, normEpsilon: epsilon } = architecture;
  const pooled = averagePooling
    ? layers.mean(layers.slice(tokens, 1, prefixLength(architecture)), 1)
    : layers.reshape(layers.slice(tokens, 1, 0, 1), tokens.shape.toSpliced(1, 1));
  return normAfterPooling ? layers.layerNorm(pooled, "fc_norm", { epsilon }) : pooled;
}

function problemOf({
  width,
  heads,
  depth,
  noClassToken,
  averagePooling,
  ropeBase,
}: ViTArchitecture): string | undefined {
  if (noClassToken && !averagePooling) return "the model has no class token to pool by. Use average pooling.";
  if (depth > MOST_BLOCKS)
    return `the model has ${depth} blocks, over the limit of ${MOST_BLOCKS}. Use fewer.`;
  if (width % heads !== 0 || width / heads > LARGEST_HEAD)
    return `a width of ${width} does not divide into ${heads} heads of up to ${LARGEST_HEAD}. Correct one of them.`;
  if (ropeBase && (width / heads) % 4 !== 0)
    return `rotary positions need heads whose size is a multiple of 4, and not ${width / heads}. Correct the heads.`;
}

export const vit: Family<ViTArchitecture> = {
  names: architectureNames,
  settings: ["patchSize", "width", "depth", "heads", "mlpWidth"],
  create(named, imageSize) {
    const usual = architectureNamed(named.name);
    const mlpWidth = Math.round(((named.width ?? usual.width) * usual.mlpWidth) / usual.width);
    return { ...usual, mlpWidth, ...named, imageSize };
  },
  define(architecture) {
    const { name, patchSize, width, depth, heads, mlpWidth, registers, averagePooling } = architecture;
    const [blocks, sizes] = [counted(depth, "block"), { patchSize, width, depth, heads, mlpWidth }];
    const variations = [
      registers && counted(registers, "register token"),
      architecture.swiglu && "SwiGLU",
      architecture.ropeBase && "rotary positions",
      averagePooling && "average pooling",
    ]
      .map((phrase) => (phrase ? `, ${phrase}` : ""))
      .join("");
    return {
      backbone: (layers, images, pass) => backbone(layers, images, architecture, pass),
      pool: (layers, map) => pool(layers, map, architecture),
      head: "head",
      named: { name, ...sizes },
      problem: problemOf(architecture),
      normalisation: SIGNED_UNIT_RANGE,
      pretrained: PRETRAINED.get(name),
      fineTuningRate: 5e-5,
      cellSize: patchSize,
      sizeNear: (size) => patchSize * Math.max(FEWEST_PATCHES, Math.round(size / patchSize)),
      tokens: { ...sizes, prefix: prefixLength(architecture), averaged: !!averagePooling },
      title: `a ViT of ${blocks}, ${width} wide, patch ${patchSize}${variations}`,
      methods: () =>
        `the network was a Vision Transformer (${patchSize} px patches, width ${width}, ${blocks}, ` +
        `${counted(heads, "head")}, MLP width ${mlpWidth}${variations})`,
    };
  },
};
