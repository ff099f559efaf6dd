import type { Filters, Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { FeatureMap } from "./backbones.js";
import { halving, padded, point } from "./filters.js";

type Step = Filters | "maxPool" | "averagePool";

const STEM: Record<string, Step> = {
  conv2d_1a: halving(32),
  conv2d_2a: { outputs: 32, size: 3 },
  conv2d_2b: padded(64, 3),
  maxpool_3a: "maxPool",
  conv2d_3b: point(80),
  conv2d_4a: { outputs: 192, size: 3 },
  maxpool_5a: "maxPool",
};

// Each block's branches, whose results are concatenated.
const MIXED_5B: Step[][] = [
  [point(96)],
  [point(48), padded(64, 5)],
  [point(64), padded(96, 3), padded(96, 3)],
  ["averagePool", point(64)],
];
const MIXED_6A: Step[][] = [[halving(384)], [point(256), padded(256, 3), halving(384)], ["maxPool"]];
const MIXED_7A: Step[][] = [
  [point(256), halving(384)],
  [point(256), halving(288)],
  [point(256), padded(288, 3), halving(320)],
  ["maxPool"],
];
const BLOCK_35: Step[][] = [
  [point(32)],
  [point(32), padded(32, 3)],
  [point(32), padded(48, 3), padded(64, 3)],
];
const BLOCK_17: Step[][] = [[point(192)], [point(128), padded(160, 1, 7), padded(192, 7, 1)]];
const BLOCK_8: Step[][] = [[point(192)], [point(192), padded(224, 1, 3), padded(256, 3, 1)]];

const STAGES = [
  { mixer: "mixed_5b", mixed: MIXED_5B, name: "repeat", repeated: BLOCK_35, repeats: 10, scale: 0.17 },
  { mixer: "mixed_6a", mixed: MIXED_6A, name: "repeat_1", repeated: BLOCK_17, repeats: 20, scale: 0.1 },
  { mixer: "mixed_7a", mixed: MIXED_7A, name: "repeat_2", repeated: BLOCK_8, repeats: 9, scale: 0.2 },
];

/** Szegedy et al., "Inception-v4, Inception-ResNet and the Impact of Residual Connections on Learning". */
export const inceptionResnetV2: FeatureMap = (layers, images) => {
  let x = images;
  for (const [name, step] of Object.entries(STEM)) x = take(layers, x, name, step);
  for (const { mixer, mixed, name, repeated, repeats, scale } of STAGES) {
    x = mix(layers, x, mixer, mixed);
    for (let index = 0; index < repeats; index++) {
      x = layers.relu(residualBranch(layers, x, `${name}.${index}`, repeated), { scale, residual: x });
    }
  }
  x = layers.add(x, residualBranch(layers, x, "block8", BLOCK_8));
  return take(layers, x, "conv2d_7b", point(1536));
};

function take(layers: Layers, x: Value, name: string, step: Step): Value {
  if (step === "maxPool") return layers.maxPool(x, { size: 3, stride: 2 });
  if (step === "averagePool") return layers.averagePool(x, { size: 3, padding: 1, countPadding: false });
  return layers.normalisedConvolution(x, [`${name}.conv`, `${name}.bn`], step);
}

function mix(layers: Layers, input: Value, block: string, branches: Step[][]): Value {
  layers.beginBlock();
  const outputs = branches.map((steps, branch) =>
    steps.reduce(
      (x, step, index) =>
        take(layers, x, `${block}.branch${branch}${steps.length > 1 ? `.${index}` : ""}`, step),
      input,
    ),
  );
  return layers.concatenate(outputs);
}

function residualBranch(layers: Layers, x: Value, block: string, branches: Step[][]): Value {
  return layers.convolution(mix(layers, x, block, branches), `${block}.conv2d`, {
    ...point(x.shape[3]),
    bias: true,
  });
}
