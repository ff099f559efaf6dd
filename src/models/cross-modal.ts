// Equations 3 to 6 of Ma et al., "Toward Clinically Assisted Colorectal Polyp Recognition via Structured
// Cross-modal Representation Consistency". Their white-light image is `image`, and their NBI one `paired`.
import { headScores } from "../autograd/ops/head-scores.js";
import {
  add,
  cosineDistance,
  crossEntropy,
  dropout,
  linear,
  mean,
  reshape,
  slice,
  softmax,
  sum,
} from "../autograd/ops/index.js";
import { Tensor } from "../autograd/tensor.js";
import { classTokenOf, patchTokensOf, type ViT } from "./vit.js";

export const LOSS_NAMES = ["image", "paired", "global", "local"] as const;
export type Losses<Value> = Record<(typeof LOSS_NAMES)[number], Value>;

export interface Alignment {
  /** `global` leaves out the local term, and `none` the paired images altogether. */
  alignment: "none" | "global" | "full";
  /** The blocks whose outputs are aligned. Negative ones count from the end. */
  alignedBlocks: number[];
  /** λ in Eq. 5. */
  localWeight: number;
  /** Eq. 4 as printed has one head and no scale. The authors' code has the backbone's heads, scaled. */
  samAsPrinted: boolean;
  samDropout: number;
}

/** Both modalities as one batch: the samples' images, those with a pair first, and then the pairs. */
export interface PairedBatch {
  images: Tensor;
  /** A class and a dropout key for each of those images. */
  labels: Tensor;
  keys: Tensor;
  pairs: number;
  /** What each loss is divided by: the size of the whole batch, of which this may be a part. */
  divisor: number;
  classWeights?: Tensor;
}

/** Eq. 6: the terms of the loss, and their total. Terms that do not apply are left out. */
export function crossModalLoss(
  vit: ViT,
  batch: PairedBatch,
  options: Alignment,
): { total: Tensor; terms: Partial<Losses<Tensor>> } {
  const { pairs, divisor } = batch;
  const samples = batch.images.shape[0] - pairs;
  const outputs = vit.blockOutputs(batch.images);

  const logits = vit.logits(vit.finalNorm(classTokenOf(outputs.at(-1)!)));
  const entropies = crossEntropy(logits, batch.labels, batch.classWeights);
  const image = sum(slice(entropies, 0, 0, samples), 0, 1 / divisor);
  if (pairs === 0) return { total: image, terms: { image } };
  const paired = sum(slice(entropies, 0, samples), 0, 1 / divisor);

  const levels = options.alignedBlocks.map((block) => vit.finalNorm(outputs.at(block)!));
  const misalignment = (weight: number, describe: (tokens: Tensor, level: number) => Tensor): Tensor => {
    const [first, ...others] = levels.map(describe).map((rows) => {
      const distances = cosineDistance(slice(rows, 0, 0, pairs), slice(rows, 0, samples));
      return sum(distances, 0, weight / divisor / levels.length);
    });
    return add(first, ...others);
  };

  // Eq. 3
  const global = misalignment(1, classTokenOf);
  if (options.alignment === "global")
    return { total: add(image, paired, global), terms: { image, paired, global } };
  // Eq. 5
  const local = misalignment(options.localWeight, (tokens, level) =>
    responseMap(vit, tokens, options, batch.keys, level),
  );
  return { total: add(image, paired, global, local), terms: { image, paired, global, local } };
}

/** The last aligned block's response maps with no dropout, to be looked at. */
export function responseMapsOf(vit: ViT, images: Tensor, options: Alignment): Tensor {
  const tokens = vit.finalNorm(vit.blockOutputs(images).at(options.alignedBlocks.at(-1)!)!);
  const keys = Tensor.zeros(images.device, [images.shape[0]], "u32");
  return responseMap(vit, tokens, { ...options, samDropout: 0 }, keys, 0);
}

/** Eq. 4: how strongly each patch answers the class token, as [images, patches]. */
function responseMap(vit: ViT, tokens: Tensor, options: Alignment, keys: Tensor, stream: number): Tensor {
  const [images, count, width] = tokens.shape;
  const heads = options.samAsPrinted ? 1 : vit.architecture.heads;
  const headSize = width / heads;
  const query = linear(classTokenOf(tokens), vit.parameters.layer("sam.q"));
  const patchKeys = linear(patchTokensOf(tokens), vit.parameters.layer("sam.k"));
  const scores = headScores(
    reshape(query, [images, heads, headSize]),
    reshape(patchKeys, [images, count - 1, heads, headSize]),
    options.samAsPrinted ? 1 : headSize ** -0.5,
  );
  const rate = options.samAsPrinted ? 0 : options.samDropout;
  return mean(dropout(softmax(scores), { rate, keys, stream }), 1);
}
