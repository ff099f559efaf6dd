// The options of an operating point, and the steps that fit one to a run's validation groups.
import { bySplit } from "../../data/sample-table.js";
import { InputError, option } from "../../errors.js";
import {
  asksForDecision,
  checkDecision,
  decisionSchema,
  fitDecision,
  needsValidation,
  positiveOf,
  type DecisionOptions,
} from "../../evaluate/operating-point.js";
import type { Decision, StoredModel } from "../../models/stored.js";
import type { Plan } from "../../train/plan.js";
import { findRun } from "../folders/report-records.js";
import type { Job } from "./job.js";
import { findOwnData, runData } from "./recorded-data.js";
import { scoreFiles, scoreSamples, type Bench } from "./scoring.js";
import type { TrainedRun } from "./train-run.js";

export const decisionOptions = decisionSchema.shape;

/** Refuses what could not be fitted at the end of this run. */
export function checkDecisionFor({ dataset, splits }: Plan, options: DecisionOptions): void {
  checkDecision(
    options,
    dataset.classes,
    splits.validation.map(({ label }) => label),
  );
}

/** A finished run's model. If the options ask for a decision, it is fitted and stored in place of any earlier one. */
export async function settleDecision(
  job: Job,
  { dataset, splits, recipe }: Plan,
  { device, folder, features }: TrainedRun,
  options: DecisionOptions,
): Promise<StoredModel> {
  const { decision: earlier, ...plain } = await job.readModel(folder.modelPath);
  if (!asksForDecision(options)) return { ...plain, decision: earlier };
  const subset = { dataset, samples: splits.validation, modality: recipe.modality, features };
  const cases = await scoreSamples(device, [plain], subset, job.progress("Choosing the operating point"));
  const model = { ...plain, decision: fitDecision(cases, plain.classes, options) };
  if (!isSameDecision(model.decision, earlier)) await folder.replaceDecision(model);
  return model;
}

/**
 * A model with its decision changed for this job alone. What the options leave out stays as stored, and whatever
 * must be chosen is chosen on the run's own validation groups. A stored abstention was chosen for the stored
 * threshold, and goes with it.
 */
export async function withDecision(
  bench: Bench,
  reference: string,
  model: StoredModel,
  given: DecisionOptions,
): Promise<StoredModel> {
  if (!asksForDecision(given)) return model;
  const { decision: stored, ...plain } = model;
  const positive = positiveOf(given, model.classes) ?? stored?.positive;
  const kept = positive === stored?.positive ? stored : undefined;
  if (kept && given.threshold === undefined && given.abstain === undefined) return model;
  const options = { positive, threshold: given.threshold ?? kept?.rule, abstain: given.abstain };
  if (!needsValidation(options)) {
    const decision = { ...fitDecision([], model.classes, options), temperature: stored?.temperature ?? 1 };
    return { ...plain, decision };
  }

  const run = await findRun(bench.job.platform, reference);
  if (!run) {
    throw new InputError(
      `An operating point is chosen on a run's validation groups, never on what is scored, and ${reference} is not a run. ` +
        `Give the run's folder, or only a probability such as ${option("threshold", 0.5)}.`,
    );
  }
  const { own } = await findOwnData(bench.job, runData(run.path, run.record));
  const cases = await scoreFiles(
    { ...bench, modality: run.record.recipe.modality },
    [plain],
    bySplit(own).validation,
  );
  return { ...plain, decision: fitDecision(cases, plain.classes, options) };
}

export function isSameDecision(one?: Decision, other?: Decision): boolean {
  const settings = ["temperature", "positive", "threshold", "abstainBelow", "rule"] as const;
  return settings.every((name) => one?.[name] === other?.[name]);
}
