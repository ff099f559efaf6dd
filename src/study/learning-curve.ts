// Would more data help? Each fold is trained again on a share of its groups, and scored on the same samples.
import { countsOf, groupBy } from "../collections.js";
import type { Sample } from "../data/dataset.js";
import { HELD_OUT } from "../data/splits/folds.js";
import { shuffledGroups } from "../data/splits/splits.js";
import { groupCount, mean } from "../evaluate/cases.js";
import type { Difference } from "../evaluate/intervals.js";
import type { Bounded } from "../evaluate/seeds.js";
import { Random } from "../random.js";
import type { Plan } from "../train/plan.js";
import { studyOutcome, type ScoredFold } from "./outcomes.js";
import { headlineOf } from "./results.js";
import type { Study } from "./study.js";
import { CURVE_SHARES } from "./tasks.js";

export interface LearningCurve {
  variant: string;
  /** The primary metric within folds, from the smallest share to the study's own runs. `groups` is a mean over runs. */
  points: ({ share: number; groups: number } & Bounded)[];
  /** What the last doubling of the groups gained. */
  gain: Difference;
}

/** How many groups a run of a learning curve trained on, and how many the study's own run did. */
export interface TrainedOn {
  groups: number;
  of: number;
}

/**
 * The plan with only a share of each class's training groups, so that a smaller share lies within a larger one. It has
 * as many more epochs as keep its number of steps, or the curve would credit the data with what longer training gives.
 */
export function withShare(plan: Plan, share: number, fold: number): { plan: Plan; trainedOn: TrainedOn } {
  const { recipe, splits, dataset } = plan;
  const groups = shuffledGroups(splits.train, new Random("learning curve", recipe.seed, fold));
  const groupsWith = countsOf(groups.flatMap(({ counts }) => counts.map(([label]) => label)));
  // A group of several classes counts for its rarest, so that no class is lost.
  const strata = groupBy(
    groups,
    ({ counts }) => counts.map(([label]) => label).sort((a, b) => groupsWith.get(a)! - groupsWith.get(b)!)[0],
  );
  const kept = new Set(
    [...strata.values()].flatMap((own) =>
      own.slice(0, Math.ceil(share * own.length)).map(({ name }) => name),
    ),
  );
  const labelsKept = new Set(splits.train.filter(({ group }) => kept.has(group)).map(({ label }) => label));
  for (const { group, label } of splits.train) {
    if (!labelsKept.has(label)) kept.add(group);
    labelsKept.add(label);
  }

  const dropped = new Set<Sample>(splits.train.filter(({ group }) => !kept.has(group)));
  const [train, samples] = [splits.train, dataset.samples].map((all) =>
    all.filter((sample) => !dropped.has(sample)),
  );
  // A pooling head has no batches, and its rate falls to 0 within its own epochs.
  const stretch = recipe.pool
    ? 1
    : Math.ceil(splits.train.length / recipe.batch) / Math.ceil(train.length / recipe.batch);
  const longer = (epochs: number): number => Math.round(epochs * stretch);
  const schedule = {
    epochs: longer(recipe.epochs),
    warmupEpochs: longer(recipe.warmupEpochs),
    patience: longer(recipe.patience),
    ...(recipe.extendedFrom && { extendedFrom: recipe.extendedFrom.map(longer) }),
  };
  return {
    plan: {
      ...plan,
      recipe: { ...recipe, ...schedule },
      splits: { ...splits, train },
      dataset: { ...dataset, samples },
    },
    trainedOn: { groups: groupCount(train), of: groups.length },
  };
}

/** `folds` has every run of the study, those of the curves too. */
export function learningCurves(
  study: Study,
  folds: (ScoredFold & { trainedOn?: TrainedOn })[],
): LearningCurve[] {
  const shares = [...CURVE_SHARES, 1];
  return study.variants.map((variant, at) => {
    const own = folds.filter(({ task }) => task.variant === at);
    // Each share is scored as a variant of its own, which pairs the differences between them.
    const asVariants = shares.flatMap((share, place) =>
      own
        .filter(({ task }) => task.share === share)
        .map((fold) => ({
          ...fold,
          task: { ...fold.task, variant: place },
          predictions: fold.predictions
            .filter(({ fold }) => fold !== HELD_OUT)
            .map((each) => ({ ...each, variant: String(share) })),
        })),
    );
    const named = shares.map((share) => ({ ...variant, name: String(share) }));
    const { variants, comparisons, primary } = studyOutcome(
      { ...study, variants: named },
      asVariants,
    ).results;
    const groupsAt = (share: number): number =>
      mean(
        own.flatMap(({ task, trainedOn }) =>
          !trainedOn ? [] : share === 1 ? trainedOn.of : task.share === share ? trainedOn.groups : [],
        ),
      );
    return {
      variant: variant.name,
      points: variants.map(({ withinFolds, pooled }, place) => ({
        share: shares[place],
        groups: groupsAt(shares[place]),
        ...headlineOf(withinFolds, primary, pooled),
      })),
      gain: headlineOf(comparisons.at(-1)!.withinFolds, primary, variants[0].pooled),
    };
  });
}
