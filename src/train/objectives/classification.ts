import { crossEntropies, passOf, type Objective } from "./objective.js";

export const classification: Objective = {
  terms: ["image"],
  loss(network, batch, recipe) {
    const pass = passOf(batch, recipe);
    return crossEntropies(network.logits(network.features(batch.images, pass), pass), batch);
  },
  summary: "saw one image of each sample",
  methods: ({ modality }) =>
    `the loss was plain cross-entropy${modality === "paired" ? ", and only the paired images were used" : ""}`,
};
