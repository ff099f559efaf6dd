// Hinton et al., "Distilling the Knowledge in a Neural Network", from a teacher that sees the paired image.
import { divergence } from "../../autograd/ops/divergence.js";
import { slice, sum } from "../../autograd/ops/index.js";
import { crossEntropies, ownImages, pairedImages, passOf, type Objective } from "./objective.js";

const TEMPERATURE = 2;

export const distillation: Objective = {
  terms: ["image", "distillation"],
  needsPairs: true,
  teachers: { teacher: "paired" },
  loss(network, batch, recipe) {
    const own = ownImages(batch);
    const pass = passOf(own, recipe);
    const logits = network.logits(network.features(own.images, pass), pass);
    const entropies = crossEntropies(logits, own);
    if (batch.pairs === 0) return entropies;

    const { teacher } = batch.teachers!;
    const taught = teacher.logits(teacher.features(pairedImages(batch)));
    const each = divergence(taught, slice(logits, 0, 0, batch.pairs), TEMPERATURE);
    return { ...entropies, distillation: sum(each, 0, TEMPERATURE ** 2 / batch.divisor) };
  },
  summary: "imitated the predictions of a teacher that saw the paired images",
  methods: () =>
    "a teacher was first trained in the same way on the paired images of the same training groups, and frozen; " +
    "the loss was the cross-entropy plus T² times the KL divergence from the teacher's prediction on the paired image, " +
    `at a temperature T of ${TEMPERATURE}; prediction used the ordinary image alone`,
};
