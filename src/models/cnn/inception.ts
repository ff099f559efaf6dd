import type { Filters, Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { FeatureMap } from "./backbones.js";
import { halving, padded, point } from "./filters.js";

/** A `fork` is a 1 × 3 and a 3 × 1 convolution of the same input, each with that many outputs. */
type Step = Filters | { fork: number } | "maxPool" | "averagePool";
/** Its branches by name. Their results are concatenated. */
type Block = Record<string, Step[]>;

const STEM: Record<string, Step> = {
  Conv2d_1a_3x3: halving(32),
  Conv2d_2a_3x3: { outputs: 32, size: 3 },
  Conv2d_2b_3x3: padded(64, 3),
  Pool1: "maxPool",
  Conv2d_3b_1x1: point(80),
  Conv2d_4a_3x3: { outputs: 192, size: 3 },
  Pool2: "maxPool",
};

const across = (outputs: number): Filters => padded(outputs, 1, 7);
const down = (outputs: number): Filters => padded(outputs, 7, 1);

const blockA = (pooled: number): Block => ({
  branch1x1: [point(64)],
  branch5x5: [point(48), padded(64, 5)],
  branch3x3dbl: [point(64), padded(96, 3), padded(96, 3)],
  branch_pool: ["averagePool", point(pooled)],
});
const BLOCK_B: Block = {
  branch3x3: [halving(384)],
  branch3x3dbl: [point(64), padded(96, 3), halving(96)],
  branch_pool: ["maxPool"],
};
const blockC = (width: number): Block => ({
  branch1x1: [point(192)],
  branch7x7: [point(width), across(width), down(192)],
  branch7x7dbl: [point(width), down(width), across(width), down(width), across(192)],
  branch_pool: ["averagePool", point(192)],
});
const BLOCK_D: Block = {
  branch3x3: [point(192), halving(320)],
  branch7x7x3: [point(192), across(192), down(192), halving(192)],
  branch_pool: ["maxPool"],
};
const BLOCK_E: Block = {
  branch1x1: [point(320)],
  branch3x3: [point(384), { fork: 384 }],
  branch3x3dbl: [point(448), padded(384, 3), { fork: 384 }],
  branch_pool: ["averagePool", point(192)],
};

const BLOCKS: Record<string, Block> = {
  Mixed_5b: blockA(32),
  Mixed_5c: blockA(64),
  Mixed_5d: blockA(64),
  Mixed_6a: BLOCK_B,
  Mixed_6b: blockC(128),
  Mixed_6c: blockC(160),
  Mixed_6d: blockC(160),
  Mixed_6e: blockC(192),
  Mixed_7a: BLOCK_D,
  Mixed_7b: BLOCK_E,
  Mixed_7c: BLOCK_E,
};

/** Szegedy et al., "Rethinking the Inception Architecture for Computer Vision", with no auxiliary head. */
export const inceptionV3: FeatureMap = (layers, images) => {
  let x = images;
  for (const [name, step] of Object.entries(STEM)) x = take(layers, x, name, step);
  for (const [name, block] of Object.entries(BLOCKS)) x = mix(layers, x, name, block);
  return x;
};

function take(layers: Layers, x: Value, name: string, step: Step): Value {
  if (step === "maxPool") return layers.maxPool(x, { size: 3, stride: 2 });
  if (step === "averagePool") return layers.averagePool(x, { size: 3, padding: 1 });
  if ("outputs" in step) return layers.normalisedConvolution(x, [`${name}.conv`, `${name}.bn`], step);
  return layers.concatenate([
    take(layers, x, `${name}a`, padded(step.fork, 1, 3)),
    take(layers, x, `${name}b`, padded(step.fork, 3, 1)),
  ]);
}

function mix(layers: Layers, input: Value, name: string, block: Block): Value {
  layers.beginBlock();
  const outputs = Object.entries(block).map(([branch, steps]) => {
    // timm numbers a branch's convolutions only where it has several.
    const numbered = steps.filter((step) => typeof step !== "string").length > 1;
    return steps.reduce(
      (x, step, index) => take(layers, x, `${name}.${branch}${numbered ? `_${index + 1}` : ""}`, step),
      input,
    );
  });
  return layers.concatenate(outputs);
}
