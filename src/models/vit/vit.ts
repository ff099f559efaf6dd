// timm's VisionTransformer.
import { LARGEST_HEAD } from "../../autograd/ops/attention.js";
import type { Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import { counted } from "../../phrases.js";
import type { Encoding, Family, Pass } from "../definition.js";
import { HALVES, MOST_BLOCKS, type ViTArchitecture } from "../stored.js";
import { architectureNamed, architectureNames, PRETRAINED } from "./architectures.js";
import { encoderBlock } from "./encoder-block.js";

/** The fewest patches along a side. No pretrained ViT has a coarser grid. */
const FEWEST_PATCHES = 7;

function backbone(layers: Layers, images: Value, architecture: ViTArchitecture, pass: Pass): Encoding {
  const { name, depth, heads, normEpsilon: epsilon } = architecture;
  const observed = {
    ...architecture,
    onNormed: (tokens: Value) => pass.onActivations?.(name, tokens),
    onProjection: (qkv: Value) => pass.onProjection?.(qkv, heads),
  };
  let tokens = layers.tokens(images, { ...architecture, classToken: true });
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
  const finalNorm = (x: Value): Value => layers.layerNorm(x, "norm", { epsilon });
  const map = finalNorm(tokens);
  const tokensAfter = (block: number): Value =>
    outputs.at(block) === tokens ? map : finalNorm(outputs.at(block)!);
  return { map, pooled: pool(layers, map), tokensAfter };
}

function pool(layers: Layers, tokens: Value): Value {
  return layers.reshape(layers.slice(tokens, 1, 0, 1), tokens.shape.toSpliced(1, 1));
}

function problemOf({ width, heads, depth }: ViTArchitecture): string | undefined {
  if (depth > MOST_BLOCKS)
    return `the model has ${depth} blocks, over the limit of ${MOST_BLOCKS}. Use fewer.`;
  if (width % heads !== 0 || width / heads > LARGEST_HEAD)
    return `a width of ${width} does not divide into ${heads} heads of up to ${LARGEST_HEAD}. Correct one of them.`;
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
    const { name, patchSize, width, depth, heads, mlpWidth } = architecture;
    const [blocks, sizes] = [counted(depth, "block"), { patchSize, width, depth, heads, mlpWidth }];
    return {
      backbone: (layers, images, pass) => backbone(layers, images, architecture, pass),
      pool,
      head: "head",
      named: { name, ...sizes },
      problem: problemOf(architecture),
      normalisation: HALVES,
      pretrained: PRETRAINED.get(name),
      fineTuningRate: 5e-5,
      sizeNear: (size) => patchSize * Math.max(FEWEST_PATCHES, Math.round(size / patchSize)),
      tokens: { ...sizes, prefix: 1 },
      title: `a ViT of ${blocks}, ${width} wide, patch ${patchSize}`,
      methods: () =>
        `the network was a Vision Transformer (${patchSize} px patches, width ${width}, ${blocks}, ` +
        `${counted(heads, "head")}, MLP width ${mlpWidth})`,
    };
  },
};
