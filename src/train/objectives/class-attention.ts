// The paper's alignment, with the backbone's own attention for its local term. The classifier needs that
// attention, so it cannot go flat for free as the response maps can.
import { headScores } from "../../autograd/ops/head-scores.js";
import { cast, mean, reshape, slice, softmax } from "../../autograd/ops/index.js";
import type { Tensor } from "../../autograd/tensor.js";
import type { Encoding } from "../../models/definition.js";
import type { Network } from "../../models/network.js";
import { alignmentMethods, globalAlignment, globalTerms, misalignment } from "./cross-modal.js";
import type { Objective } from "./objective.js";

/** The backbone's output, and the packed projection of its last block. */
function encode(network: Network, images: Tensor): Encoding<Tensor> & { qkv: Tensor } {
  let qkv: Tensor;
  const encoding = network.backbone(images, {
    skipsLastPatches: true,
    onProjection: (projection: Tensor) => (qkv = projection),
  });
  return { ...encoding, qkv: qkv! };
}

/** Each head's share of the class token's attention among the patches, averaged: [images, patches]. */
function attentionMaps({ definition }: Network, qkv: Tensor): Tensor {
  const { heads, width, prefix } = definition.tokens!;
  const [images, count] = qkv.shape;
  const headSize = width / heads;
  const parts = reshape(qkv, [images, count, 3, width]);
  const query = slice(slice(parts, 1, 0, 1), 2, 0, 1);
  const keys = slice(slice(parts, 2, 1, 2), 1, prefix);
  const scores = headScores(
    reshape(cast(query, "f32"), [images, heads, headSize]),
    reshape(cast(keys, "f32"), [images, count - prefix, heads, headSize]),
    headSize ** -0.5,
  );
  return mean(softmax(scores), 1);
}

export const attentionAlignment: Objective = {
  ...globalAlignment,
  terms: [...globalAlignment.terms, "local"],
  loss(network, batch, recipe) {
    const { qkv, ...encoding } = encode(network, batch.images);
    const terms = globalTerms(network, encoding, batch, recipe);
    if (batch.pairs === 0) return terms;
    return { ...terms, local: misalignment([attentionMaps(network, qkv)], batch, recipe.localWeight) };
  },
  maps: (network, images) => attentionMaps(network, encode(network, images).qkv),
  summary: "aligned the overall features of paired images and where the model attended in them",
  methods: (recipe, model) =>
    alignmentMethods(recipe, model, {
      further: `, plus ${recipe.localWeight} times the cosine distance of the class tokens' attention over the patches in the last block, averaged over heads`,
    }),
};
