// The options of an operating point, and the steps that fit one to a run's validation groups.
import { bySplit } from "../../data/sample-table.js";
import { InputError, option } from "../../errors.js";
import type { GroupedCase } from "../../evaluate/cases.js";
import type { ClassMerge } from "../../evaluate/class-merge.js";
import {
  abstainsOn,
  asksForDecision,
  changedOptions,
  checkDecision,
  decisionSchema,
  fitDecision,
  fitOperatingPoint,
  hasDecision,
  needsValidation,
  overEarlier,
  type DecisionOptions,
} from "../../evaluate/operating-point.js";
import { givenOnly } from "../../models/covariates.js";
import { CONFIG_FILE } from "../../models/io/model.js";
import type { Decision, StoredModel } from "../../models/stored.js";
import type { Asked } from "../../records/run-record.js";
import type { Rescoring } from "../../study/rescoring.js";
import { classWeightsOf, type Plan } from "../../train/plan.js";
import { findRun } from "../folders/report-records.js";
import type { RunFolder } from "../folders/run-folder.js";
import { isStudy, readStudyRecord, StudyFolder } from "../folders/study-folder.js";
import { hasSameCovariates, withCovariates } from "./covariates.js";
import { heldOutAnswers, heldOutSamples, type HeldOut } from "./held-out.js";
import type { Job } from "./job.js";
import { findOwnData, runData } from "./recorded-data.js";
import { scoreFiles, type Bench, type ScoredModel } from "./scoring.js";
import type { TrainedRun } from "./train-run.js";

export const decisionOptions = decisionSchema.shape;

/** What a run is asked for, by this job or by an earlier one. One that recorded nothing has its model's decision. */
export async function askedOfRun(
  job: Job,
  folder: RunFolder,
  { covariate, ...given }: DecisionOptions & { covariate: string[] },
): Promise<Asked> {
  const { asked } = folder.record ?? {};
  const { positive, rule } =
    (!asked && asksForDecision(given) && (await savedModel(job, folder))?.decision) || {};
  return {
    ...overEarlier(given, asked ?? { positive, threshold: rule }),
    covariate: covariate.length > 0 ? covariate : (asked?.covariate ?? []),
  };
}

async function savedModel(job: Job, folder: RunFolder): Promise<StoredModel | undefined> {
  return (await job.platform.storage.exists(folder.pathOf("model", CONFIG_FILE)))
    ? folder.loadModel()
    : undefined;
}

/** Refuses what could not be fitted at the end of this run, unless its model has that decision already. */
export async function checkDecisionFor(
  job: Job,
  plan: Plan,
  options: DecisionOptions,
  folder?: RunFolder,
): Promise<void> {
  if (!asksForDecision(options)) return;
  const saved = folder && (await savedModel(job, folder));
  if (saved && hasDecision(saved, options)) return;
  checkDecision(options, plan.dataset.classes, heldOutSamples(plan));
}

/**
 * A finished run's model, calibrated on samples that it did not learn from, and joined to any clinical values. A
 * decision and covariates that it has stay, unless the options ask for others.
 */
export async function settleDecision(
  job: Job,
  plan: Plan,
  run: TrainedRun,
  { covariate = [], ...options }: DecisionOptions & { covariate?: string[] },
  { replaces = asksForDecision(options) }: { replaces?: boolean } = {},
): Promise<StoredModel> {
  const { folder } = run;
  const stored = await job.readModel(folder.modelPath);
  const images = givenOnly("images", stored);
  const { decision: earlier, ...plain } = images;
  let answers: Promise<HeldOut[]> | undefined;
  const heldOut = (): Promise<HeldOut[]> => (answers ??= heldOutAnswers(job, plan, run, plain));

  const decide = async (): Promise<Decision | undefined> => {
    const { calibrate, pool } = folder.record?.recipe ?? plan.recipe;
    const classWeights = calibrate ? weightsToUndo(plan) : undefined;
    if (!replaces && (earlier || !calibrate)) return earlier;
    // A pooling head was calibrated as it trained.
    if (!replaces && (pool || plan.splits.validation.length === 0))
      return classWeights && { temperature: 1, classWeights };
    const fits = hasDecision(images, options);
    if (fits && options.abstain === undefined) return earlier;
    if (fits && abstainsOn(options.abstain!, await heldOut(), plain.classes, earlier!)) return earlier;
    return fitDecision(await heldOut(), plain.classes, options, classWeights);
  };
  const decision = await decide();
  let model: StoredModel = { ...plain, decision };
  const names = covariate.length > 0 ? covariate : (stored.covariates?.columns.map(({ name }) => name) ?? []);
  if (names.length > 0) {
    const asked = replaces ? options : { positive: decision?.positive, threshold: decision?.rule };
    model = withCovariates(model, plan, { names, heldOut: await heldOut(), options: asked });
  }
  if (isSameDecision(decision, earlier) && hasSameCovariates(model, stored)) return stored;
  await folder.replaceDecision(model, plan.splits.test.length > 0);
  return model;
}

/** The loss's class weights, by name. A class with no weight was not learnt, and that cannot be undone. */
function weightsToUndo({ recipe, splits, dataset: { classes } }: Plan): Decision["classWeights"] {
  const weights = classWeightsOf(recipe, splits.train, classes);
  if (!weights?.every((weight) => weight > 0 && Number.isFinite(weight))) return undefined;
  return Object.fromEntries(classes.map((name, at) => [name, weights[at]]));
}

/**
 * A model with its decision changed, and any classes merged, for this job alone. Whatever must be chosen is chosen on
 * the run's own validation groups, or on a study's out-of-fold scores.
 */
export async function withDecision(
  bench: Bench,
  reference: string,
  model: StoredModel,
  { merge, ...given }: Rescoring,
): Promise<ScoredModel> {
  const [classes, stored] = merge
    ? [merge.classes, merge.decision(model.decision)]
    : [model.classes, model.decision];
  // A mean of several views is less extreme than one, so a threshold that was chosen on one is chosen again.
  const isStale = (bench.views ?? 1) > 1 && given.threshold !== undefined;
  const options = changedOptions(
    { classes, decision: isStale ? stored && { ...stored, rule: undefined } : stored },
    given,
  );
  const decided = (decision?: Decision): ScoredModel => withOwnDecision(model, decision, merge);
  if (!options) return decided(stored);
  if (!needsValidation(options)) return decided(fitOperatingPoint([], classes, options, stored));

  const run = await findRun(bench.job.platform, reference);
  if (!run) {
    throw new InputError(
      `An operating point is chosen on a run's validation groups, never on what is scored, and ${reference} is not a run. ` +
        `Give the run's folder, or only a probability such as ${option("threshold", 0.5)}.`,
    );
  }
  const { platform } = bench.job;
  const above = platform.paths.dirname(platform.paths.dirname(platform.paths.resolve(run.path)));
  const study = (await isStudy(platform, above)) && (await readStudyRecord(platform, above));
  const inputs = model.covariates ? "both" : "images";
  const outOfFold =
    study &&
    (await new StudyFolder(platform, above, study).decisionOf(run.path, { ...options, merge }, inputs));
  if (outOfFold) return decided(outOfFold);
  const { own } = await findOwnData(bench.job, runData(run.path, run.record));
  const validate = (scored: StoredModel): Promise<GroupedCase[]> =>
    scoreFiles({ ...bench, modality: run.record.recipe.modality }, [scored], bySplit(own).validation);
  if (!merge)
    return decided(
      fitDecision(await validate({ ...model, decision: undefined }), classes, options, stored?.classWeights),
    );
  return decided(
    fitOperatingPoint(merge.cases(await validate(model), model.classes), classes, options, stored),
  );
}

/** With `merge`, the decision is about the merged classes. */
export function withOwnDecision(
  model: StoredModel,
  decision: Decision | undefined,
  merge?: ClassMerge,
): ScoredModel {
  return merge ? { ...model, merged: { merge, decision } } : { ...model, decision };
}

export function isSameDecision(one?: Decision, other?: Decision): boolean {
  const settings = ["temperature", "positive", "threshold", "abstainBelow", "rule"] as const;
  return settings.every((name) => one?.[name] === other?.[name]);
}
