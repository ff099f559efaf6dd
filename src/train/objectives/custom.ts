// An objective of the user's own: a function from a batch's logits to each sample's loss.
import { z } from "zod";
import { add, cast, slice, sum } from "../../autograd/ops/index.js";
import { formatShape, Tensor } from "../../autograd/tensor.js";
import { InputError, option } from "../../errors.js";
import { hash } from "../../random.js";
import { passOf, type Objective } from "./objective.js";

export interface LossInputs {
  /** [samples, classes], and what the head read to give them, [samples, width]. */
  logits: Tensor;
  features: Tensor;
  /** u32 [samples], as `ops.crossEntropy` takes them. */
  labels: Tensor;
  /** [classes], if the recipe weights them. */
  classWeights?: Tensor;
  /** With `needsPairs`, the same of the paired images. They belong to the first samples, since some may have none. */
  paired?: { logits: Tensor; features: Tensor };
}

/** Gives one or more tensors of [rows, 1]. The loss is the sum of all their rows, over the size of the batch. */
export type Loss = (inputs: LossInputs) => Tensor | Tensor[];

/** A record holds all of it but `loss`, which it knows by a hash of its text. */
export const customObjectiveSchema = z
  .strictObject({
    name: z.string().trim().min(1),
    needsPairs: z.boolean().optional(),
    loss: z.custom<Loss>((value) => typeof value === "function", "must be a function").optional(),
    code: z.int().optional(),
  })
  .refine(({ loss, code }) => loss !== undefined || code !== undefined, "must have a loss function")
  .overwrite((objective) =>
    objective.loss ? { ...objective, code: hashOfText(objective.loss) } : objective,
  );

export type CustomObjective = z.infer<typeof customObjectiveSchema>;

function hashOfText(loss: Loss): number {
  return [...loss.toString().replace(/\s/g, "")].reduce(
    (sum, letter) => hash(sum, letter.codePointAt(0)!),
    0,
  );
}

export function customObjective({ name, needsPairs, loss }: CustomObjective): Objective {
  return {
    terms: ["image"],
    needsPairs,
    check() {
      if (!loss)
        throw new InputError(
          `The loss "${name}" is a program's own. Call this job from that program, with ${option("objective")}.`,
        );
    },
    loss(network, batch, recipe) {
      const [{ samples, pairs, classWeights, divisor }, pass] = [batch, passOf(batch, recipe)];
      const features = network.features(batch.images, pass);
      const logits = network.logits(features, pass);
      const rows = (start: number, end?: number): NonNullable<LossInputs["paired"]> =>
        pairs > 0
          ? { logits: slice(logits, 0, start, end), features: slice(features, 0, start, end) }
          : { logits, features };
      const labels = batch.labels.view([samples]);
      const terms = [
        loss!({ ...rows(0, samples), labels, classWeights, paired: pairs > 0 ? rows(samples) : undefined }),
      ].flat();
      const means = terms.map((term) => sum(cast(checked(term, name), "f32"), 0, 1 / divisor));
      return { image: means.reduce((total, mean) => add(total, mean)) };
    },
    summary: "minimised a loss of the authors' own",
    methods: () => `the loss was the authors' own (${name})`,
  };
}

function checked(term: unknown, name: string): Tensor {
  if (term instanceof Tensor && term.shape.length === 2 && term.columns === 1) return term;
  const found = term instanceof Tensor ? formatShape(term.shape) : "something else";
  throw new InputError(
    `The loss "${name}" must give a Tensor of [samples, 1], and gave ${found}. Leave the mean to the job.`,
  );
}
