// The head that is saved has the model's decision folded into it, so that timm's largest logit is lumengrad's answer.
// The head as it was trained goes in the same file's metadata, since undoing the arithmetic would change its last bits.
import { InputError } from "../../errors.js";
import { priorOffsets } from "../calibration.js";
import { definitionOf } from "../families.js";
import type { StoredModel, Weights } from "../stored.js";

/** Each saved logit is the trained one over the temperature, plus its class's offset. */
export interface Folding {
  temperature: number;
  offsets: number[];
}

type Model = Pick<StoredModel, "architecture" | "weights">;

const TRAINED_HEAD = "lumengrad.trained_head";
/** A larger head would overflow the file's header. It is unfolded by arithmetic instead. */
const MOST_KEPT_VALUES = 2 ** 20;

/** A threshold is a bias only between two classes. Among more, it weighs one class against the sum of the others. */
export function foldsThreshold({ classes, decision }: Pick<StoredModel, "classes" | "decision">): boolean {
  return classes.length === 2 && decision?.threshold !== undefined;
}

/** Nothing for a model whose head would stay as it is. */
export function foldingOf(
  model: Pick<StoredModel, "classes" | "decision" | "pooling" | "covariates">,
): Folding | undefined {
  // Their decisions come after steps that timm lacks.
  if (model.pooling || model.covariates) return undefined;
  const { temperature = 1, positive, threshold } = model.decision ?? {};
  // With no threshold the answer is the likeliest class when weighted, which is what the plain logits give.
  const priors = threshold === undefined ? undefined : priorOffsets(model);
  const cut = foldsThreshold(model) ? Math.log((1 - threshold!) / threshold!) : 0;
  const offsets = model.classes.map((name, at) => (priors?.[at] ?? 0) + (name === positive ? cut : 0));
  return temperature === 1 && offsets.every((offset) => offset === 0) ? undefined : { temperature, offsets };
}

/** The weights to save, and the metadata that goes with them. */
export function foldHead(
  model: Model,
  folding?: Folding,
): { weights: Weights; metadata: Record<string, string> } {
  if (!folding) return { weights: model.weights, metadata: {} };
  const { temperature, offsets } = folding;
  const trained = headNames(model).flatMap((name) => [...model.weights.get(name)!.values]);
  return {
    weights: mapHead(
      model,
      (weight) => weight / temperature,
      (bias, label) => bias / temperature + offsets[label],
    ),
    metadata: trained.length > MOST_KEPT_VALUES ? {} : { [TRAINED_HEAD]: trained.map(nineDigits).join(" ") },
  };
}

/** The weights as they were trained. Another program may have saved them again without the metadata. */
export function unfoldHead(
  model: Model,
  { metadata, folding, source }: { metadata: Record<string, string>; folding?: Folding; source: string },
): Weights {
  if (TRAINED_HEAD in metadata) {
    const trained = metadata[TRAINED_HEAD].split(" ").map(Number);
    const [weights, biases] = headNames(model).map((name) => model.weights.get(name)?.values.length ?? 0);
    if (trained.length !== weights + biases || !trained.every(Number.isFinite))
      throw new InputError(`${source}: ${TRAINED_HEAD} is damaged. Put back the file that the run wrote.`);
    return mapHead(
      model,
      (_, at) => trained[at],
      (_, label) => trained[weights + label],
    );
  }
  if (!folding) return model.weights;
  return mapHead(
    model,
    (weight) => weight * folding.temperature,
    (bias, label) => (bias - folding.offsets[label]) * folding.temperature,
  );
}

/** Enough to give back any f32. */
function nineDigits(value: number): number {
  return Number(value.toPrecision(9));
}

function headNames({ architecture }: Model): string[] {
  const { head } = definitionOf(architecture);
  return [`${head}.weight`, `${head}.bias`];
}

/** The first change is the weight's, and the second the bias's. */
function mapHead(model: Model, ...changes: ((value: number, at: number) => number)[]): Weights {
  const weights = new Map(model.weights);
  for (const [at, name] of headNames(model).entries()) {
    const { shape, values } = weights.get(name)!;
    weights.set(name, { shape, values: values.map(changes[at]) });
  }
  return weights;
}
