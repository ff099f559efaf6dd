// Equations 3 to 6 of Ma et al., "Toward Clinically Assisted Colorectal Polyp Recognition via Structured
// Cross-modal Representation Consistency". Their white-light image is `image`, and their NBI one `paired`.
import { headScores } from "../../autograd/ops/head-scores.js";
import {
  add,
  cosineDistance,
  dropout,
  mean,
  reshape,
  slice,
  softmax,
  sum,
} from "../../autograd/ops/index.js";
import type { Tensor } from "../../autograd/tensor.js";
import { InputError } from "../../errors.js";
import type { Definition, Encoding } from "../../models/definition.js";
import type { Network } from "../../models/network.js";
import { Module } from "../../nn/module.js";
import { listed } from "../../phrases.js";
import type { Recipe } from "../recipe.js";
import { crossEntropies, type Batch, type Objective, type Terms } from "./objective.js";

/** The cosine distance between the rows of each pair's two images, as a weighted mean over some levels. */
export function misalignment(levels: Tensor[], { samples, pairs, divisor }: Batch, weight: number): Tensor {
  const [first, ...others] = levels.map((rows) => {
    const distances = cosineDistance(slice(rows, 0, 0, pairs), slice(rows, 0, samples));
    return sum(distances, 0, weight / divisor / levels.length);
  });
  return add(first, ...others);
}

/** Both images' cross-entropies, and Eq. 3. */
export function globalTerms(
  network: Network,
  encoding: Encoding<Tensor>,
  batch: Batch,
  recipe: Recipe,
): Terms {
  const entropies = crossEntropies(network.logits(encoding.pooled), batch);
  if (batch.pairs === 0) return entropies;
  const classTokens = recipe.alignedBlocks.map((block) => classTokenOf(encoding.tokensAfter!(block)));
  return { ...entropies, global: misalignment(classTokens, batch, 1) };
}

/** Eq. 6: those and Eq. 5. */
function fullTerms(network: Network, batch: Batch, recipe: Recipe): Terms {
  const encoding = network.backbone(batch.images, { skipsLastPatches: batch.pairs === 0 });
  const terms = globalTerms(network, encoding, batch, recipe);
  if (batch.pairs === 0) return terms;
  const maps = recipe.alignedBlocks.map((block, stream) =>
    responseMap(network, encoding.tokensAfter!(block), recipe, { keys: batch.keys, stream }),
  );
  return { ...terms, local: misalignment(maps, batch, recipe.localWeight) };
}

/**
 * Eq. 4: how strongly each patch answers the class token, as [images, patches]. As printed it has one head
 * and no scale. The authors' code has the backbone's heads, scaled, and dropout in training.
 */
function responseMap(
  { definition, parameters }: Network,
  tokens: Tensor,
  { samAsPrinted, samDropout: rate }: Recipe,
  training?: { keys: Tensor; stream: number },
): Tensor {
  const patches = slice(tokens, 1, definition.tokens!.prefix);
  const [images, count, width] = patches.shape;
  const heads = samAsPrinted ? 1 : definition.tokens!.heads;
  const headSize = width / heads;
  const [toQuery, toKey] = projections(definition);
  const query = toQuery.forward(parameters, classTokenOf(tokens));
  const keys = toKey.forward(parameters, reshape(patches, [images * count, width]));
  const scores = headScores(
    reshape(query, [images, heads, headSize]),
    reshape(keys, [images, count, heads, headSize]),
    samAsPrinted ? 1 : headSize ** -0.5,
  );
  const maps = softmax(scores);
  return mean(training && !samAsPrinted ? dropout(maps, { rate, ...training }) : maps, 1);
}

/** The last aligned block's response maps with no dropout, to be looked at. */
export function responseMapsOf(network: Network, images: Tensor, recipe: Recipe): Tensor {
  return responseMap(network, network.backbone(images).tokensAfter!(recipe.alignedBlocks.at(-1)!), recipe);
}

function projections({ tokens }: Definition): Module[] {
  const { width } = tokens!;
  return ["sam.q", "sam.k"].map(
    (name) => new Module([width], (layers, x) => layers.linear(x, name, { outputs: width })),
  );
}

function classTokenOf(tokens: Tensor): Tensor {
  return reshape(slice(tokens, 1, 0, 1), tokens.shape.toSpliced(1, 1));
}

/** The local term is one of those taken after the aligned blocks, or else `further` to them. */
export function alignmentMethods(
  recipe: Recipe,
  { tokens }: Definition,
  { localTerm, further = "" }: { localTerm?: string; further?: string } = {},
): string {
  const terms = ["the cross-entropy on both images of a pair", "the cosine distance of their class tokens"];
  const blocks = recipe.alignedBlocks.map((block) => String(1 + (block < 0 ? block + tokens!.depth : block)));
  const crops = `a pair was cropped ${recipe.sharedCrop ? "alike" : "independently"}, and `;
  return (
    `the loss was the sum of ${listed([...terms, localTerm])}, ` +
    `taken after block${blocks.length > 1 ? "s" : ""} ${listed(blocks)} (Ma et al.'s cross-modal alignment)${further}; ` +
    `${recipe.augment === "crop" ? crops : ""}prediction used the ordinary image alone`
  );
}

export const globalAlignment: Objective = {
  terms: ["image", "paired", "global"],
  needsPairs: true,
  needsTokens: true,
  check({ alignedBlocks }, { tokens }) {
    const { depth } = tokens!;
    if (alignedBlocks.some((block) => block < -depth || block >= depth))
      throw new InputError(
        `The recipe's "alignedBlocks" must be from 0 to ${depth - 1}, or negative to count from the end.`,
      );
  },
  loss: (network, batch, recipe) =>
    globalTerms(network, network.backbone(batch.images, { skipsLastPatches: true }), batch, recipe),
  summary: "aligned the overall features of paired images",
  methods: alignmentMethods,
};

export const fullAlignment: Objective = {
  ...globalAlignment,
  terms: [...globalAlignment.terms, "local"],
  modules: projections,
  loss: fullTerms,
  maps: responseMapsOf,
  summary: "aligned the overall and the local features of paired images",
  methods(recipe, model) {
    const maps = recipe.samAsPrinted
      ? "one head, unscaled"
      : `averaged over heads, dropout ${recipe.samDropout}`;
    const localTerm = `${recipe.localWeight} times that of their response maps (${maps})`;
    return alignmentMethods(recipe, model, { localTerm });
  },
};
