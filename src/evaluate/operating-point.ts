// Fits a model's decision to images that it did not train on: a temperature, then a threshold, then when to abstain.
import { z } from "zod";
import type { Sample } from "../data/dataset.js";
import { groupingOf } from "../data/groups/grouping.js";
import { classIndices, nameKey } from "../data/labels.js";
import { InputError, option } from "../errors.js";
import { weightsOfClasses, type Calibration } from "../models/calibration.js";
import type { Decision } from "../models/stored.js";
import { counted, quoted } from "../phrases.js";
import { casesByGroup, groupCount, mean, patientCount, type Case, type GroupedCase } from "./cases.js";
import { calibrated, certaintyOf, isSure, ruleOf } from "./decision.js";
import { computeMetrics } from "./metrics.js";
import { fitTemperature } from "./temperature.js";
import {
  chooseThreshold,
  CONFIDENCE,
  highestTarget,
  patientsNeeded,
  type Goal,
  type Rate,
} from "./thresholds.js";

/** As a threshold, it takes away the stored one. */
const NO_THRESHOLD = "none";

export const decisionSchema = z.object({
  positive: z
    .string()
    .optional()
    .meta({ value: "class", help: "the class to be found, such as the disease" }),
  threshold: z.union([z.string(), z.number()], "must be a rule or a probability").optional().meta({
    section: "Decisions",
    value: "rule",
    help: "sensitivity=0.9 or specificity=0.9, to hold on new patients; youden; a probability; or none",
  }),
  abstain: z.number().optional().meta({
    section: "Decisions",
    value: "fraction",
    help: 'answer "not sure" on that share of the validation images',
  }),
});

export type DecisionOptions = z.infer<typeof decisionSchema>;

type Target = number | "youden" | Goal;
/** Where the scores come from that a threshold is chosen on. */
type Source = "validation groups" | "other folds";
type Levels = Pick<Decision, "threshold" | "abstainBelow">;

export function asksForDecision({ positive, threshold, abstain }: DecisionOptions): boolean {
  return [positive, threshold, abstain].some((value) => value !== undefined);
}

export function needsValidation({ threshold, abstain }: DecisionOptions): boolean {
  return abstain !== undefined || (threshold !== undefined && typeof targetOf(threshold) !== "number");
}

/** Refuses what could not be fitted on these samples, whatever their scores, and so can run before training. */
export function checkDecision(
  options: DecisionOptions,
  classes: string[],
  samples: Pick<Sample, "label" | "group">[],
  source: Source = "validation groups",
): void {
  const { threshold, abstain } = options;
  const positive = positiveOf(options, classes);
  if (abstain !== undefined && !(abstain > 0 && abstain < 1)) {
    throw new InputError(
      `${option("abstain", abstain)} is not a share between 0 and 1. For a tenth of the images, use ${option("abstain", 0.1)}.`,
    );
  }
  if (threshold !== undefined && positive === undefined) {
    throw new InputError(
      `${option("threshold")} needs ${option("positive")}, the class to be found: ${classes.map(quoted).join(" or ")}.`,
    );
  }
  if (needsValidation(options) && samples.length === 0) {
    const name = abstain === undefined ? option("threshold", threshold) : option("abstain");
    throw new InputError(
      `${name} is chosen on validation groups, and there are none. Hold some out with ${option("validation", 0.15)}.`,
    );
  }
  if (!needsValidation({ threshold })) return;
  const labels = classIndices(
    samples.map(({ label }) => label),
    classes,
  );
  const [positives, negatives] = [true, false].map((side) =>
    patientCount(samples.filter((_, at) => (classes[labels[at]] === positive) === side)),
  );
  const more =
    source === "other folds"
      ? `raise ${option("folds")}`
      : `raise ${option("validation")}, or run a study, which chooses on the scores of all its folds`;
  if (positives === 0 || negatives === 0) {
    throw new InputError(
      `${option("threshold", threshold)} needs images of ${quoted(positive!)} and of another class in the ${source}. Add patients, or ${more}.`,
    );
  }
  const target = targetOf(threshold!);
  if (typeof target !== "object") return;
  const { rate, least } = target;
  const [found, kind] = rate === "sensitivity" ? [positives, "with"] : [negatives, "without"];
  const lower = option("threshold", `${rate}=${highestTarget(found)}`);
  if (least === 1)
    throw new InputError(`No number of patients can assure a ${rate} of 1. These support ${lower}.`);
  if (found >= patientsNeeded(least)) return;
  throw new InputError(
    `${option("threshold", threshold)} needs ${counted(patientsNeeded(least), "patient")} ${kind} ${quoted(positive!)} ` +
      `to be ${100 * CONFIDENCE}% likely to hold on new ones, and the ${source} have ${found}${groupingOf(samples) === "unknown" ? " images, of unknown patients" : ""}. ` +
      `They support ${lower}. For more, add patients, or ${more}.`,
  );
}

/** `validation` holds the model's probabilities before any calibration, and `classWeights` are its loss's. */
export function fitDecision(
  validation: GroupedCase[],
  classes: string[],
  options: DecisionOptions,
  classWeights?: Decision["classWeights"],
): Decision {
  const temperature = fitTemperature(validation, (probabilities, temperature) =>
    calibrated(probabilities, { classes, decision: { temperature, classWeights } }),
  );
  const calibration = { temperature, classWeights };
  return fitOperatingPoint(calibratedCases(validation, classes, calibration), classes, options, calibration);
}

function calibratedCases(cases: GroupedCase[], classes: string[], decision: Calibration): GroupedCase[] {
  return cases.map((each) => ({
    ...each,
    probabilities: calibrated(each.probabilities, { classes, decision }),
  }));
}

/** A decision that keeps the calibration which the cases' probabilities have been through. */
export function fitOperatingPoint(
  cases: GroupedCase[],
  classes: string[],
  options: DecisionOptions,
  { temperature, classWeights }: Calibration = { temperature: 1 },
): Decision {
  checkDecision(
    options,
    classes,
    cases.map(({ label, group }) => ({ label: classes[label], group })),
  );
  const name = positiveOf(options, classes);
  const positive = name === undefined ? undefined : classes.indexOf(name);
  const target = options.threshold === undefined ? undefined : targetOf(options.threshold);
  const weights = weightsOfClasses({ classes, decision: { classWeights } });
  const levelsFor = (some: GroupedCase[]): Levels => {
    const threshold =
      target === undefined || typeof target === "number" ? target : chooseThreshold(some, positive!, target);
    const ruled = some.map((each) => ({ ...each, rule: { positive, threshold, weights } }));
    return {
      ...(threshold !== undefined && { threshold }),
      ...(options.abstain !== undefined && { abstainBelow: certaintyAt(ruled, options.abstain) }),
    };
  };
  const levels = levelsFor(cases);
  const means = casesByGroup(cases);
  const ruled = cases.map((each) => ({ ...each, rule: { positive, weights, ...levels } }));
  const { sensitivity = null, specificity = null } =
    positive === undefined || cases.length === 0 ? {} : computeMetrics(ruled, classes).perClass[positive];
  return {
    temperature,
    ...(classWeights && { classWeights }),
    ...(name !== undefined && { positive: name }),
    ...levels,
    ...(target !== undefined && { rule: ruleText(target) }),
    // The bound counts patients. Where they are unknown it had to count images, and promises nothing.
    ...(typeof target === "object" && groupingOf(cases) !== "unknown" && { confidence: CONFIDENCE }),
    // A mean of several images is less extreme than one, so the images' threshold would give it other rates.
    ...(needsValidation(options) && means.length < cases.length && { byGroup: levelsFor(means) }),
    ...(cases.length > 0 && {
      validation: { samples: cases.length, groups: groupCount(cases), sensitivity, specificity },
    }),
  };
}

/** The certainty that this share of the cases lies below. */
function certaintyAt(cases: Case[], share: number): number {
  const certainties = Float64Array.from(cases, certaintyOf).sort();
  const unsure = unsureCount(cases, share);
  return ((certainties[unsure - 1] ?? 0) + certainties[unsure]) / 2;
}

function unsureCount({ length }: Case[], share: number): number {
  return Math.min(Math.round(share * length), length - 1);
}

function ruleText(target: Target): string {
  return typeof target === "object" ? `${target.rate}=${target.least}` : String(target);
}

/** Whether a model's stored decision is of the class and the rule that are asked for, and abstains if it is asked to. */
export function hasDecision(
  { classes, decision }: { classes: string[]; decision?: Decision },
  options: DecisionOptions,
): boolean {
  return (
    decision !== undefined &&
    decision.positive === positiveOf(options, classes) &&
    decision.rule === (options.threshold === undefined ? undefined : ruleText(targetOf(options.threshold))) &&
    (decision.abstainBelow === undefined) === (options.abstain === undefined)
  );
}

/** Whether the decision abstains on this share of the validation cases, whose probabilities have no temperature yet. */
export function abstainsOn(
  share: number,
  validation: GroupedCase[],
  classes: string[],
  decision: Decision,
): boolean {
  const rule = ruleOf({ classes, decision });
  const unsure = calibratedCases(validation, classes, decision).filter((each) => !isSure({ ...each, rule }));
  return unsure.length === unsureCount(validation, share);
}

/** The decision of models whose probabilities are averaged. Each setting is the mean of theirs, bar the class weights. */
export function meanDecision(decisions: (Decision | undefined)[]): Decision | undefined {
  if (!decisions.every((decision) => decision !== undefined)) return undefined;
  if (decisions.length === 1) return decisions[0];
  const meanOf = (values: (number | null | undefined)[]): number | undefined =>
    values.every((value) => typeof value === "number") ? mean(values) : undefined;
  const meanLevels = (all: Levels[]): Levels => ({
    threshold: meanOf(all.map(({ threshold }) => threshold)),
    abstainBelow: meanOf(all.map(({ abstainBelow }) => abstainBelow)),
  });
  const parts = decisions.flatMap(({ validation }) => validation ?? []);
  const over = (name: keyof (typeof parts)[number]): number | null =>
    meanOf(parts.map((part) => part[name])) ?? null;
  return {
    ...decisions[0],
    temperature: mean(decisions.map(({ temperature }) => temperature)),
    ...meanLevels(decisions),
    byGroup: decisions[0].byGroup && meanLevels(decisions.map((decision) => decision.byGroup ?? decision)),
    validation: parts[0] && {
      samples: Math.round(over("samples")!),
      groups: Math.round(over("groups")!),
      sensitivity: over("sensitivity"),
      specificity: over("specificity"),
    },
  };
}

export function positiveOf({ positive }: DecisionOptions, classes: string[]): string | undefined {
  if (positive === undefined) return undefined;
  try {
    return classes[classIndices([positive], classes)[0]];
  } catch (cause) {
    throw new InputError(
      `${option("positive", positive)} is not one of the classes, which are ${classes.map(quoted).join(", ")}.`,
      { cause },
    );
  }
}

export function targetOf(threshold: string | number): Target {
  const text = String(threshold).trim().toLowerCase();
  if (text === "youden") return text;
  const [, rate, digits] = /^(?:(sensitivity|specificity)\s*=)?(.*)$/s.exec(text)!;
  const value = Number(digits);
  if (rate && value > 0 && value <= 1) return { rate: rate as Rate, least: value };
  if (value > 0 && value < 1) return value;
  throw new InputError(
    `${option("threshold", threshold)} is not understood. Give sensitivity=0.95, specificity=0.9, youden, or a probability between 0 and 1.`,
  );
}

/** What was asked for before stays, unless `given` replaces it or names another class. */
export function overEarlier(given: DecisionOptions, earlier: DecisionOptions = {}): DecisionOptions {
  const isSameClass =
    given.positive === undefined || nameKey(given.positive) === nameKey(earlier.positive ?? given.positive);
  const kept = isSameClass ? earlier : { abstain: earlier.abstain };
  const { positive = kept.positive, threshold = kept.threshold, abstain = kept.abstain } = given;
  return {
    positive,
    threshold: threshold === NO_THRESHOLD ? undefined : threshold,
    abstain: abstain === 0 ? undefined : abstain,
  };
}

/**
 * The options of the decision that a model has once `given` is applied, or nothing if its own stays. What they leave
 * out stays as stored, but a stored abstention was chosen for the stored threshold, and goes with it.
 */
export function changedOptions(
  model: { classes: string[]; decision?: Decision },
  given: DecisionOptions,
): DecisionOptions | undefined {
  if (!asksForDecision(given)) return undefined;
  const { classes, decision: stored } = model;
  const positive = positiveOf(given, classes) ?? stored?.positive;
  const kept = positive === stored?.positive ? stored : undefined;
  if (kept && given.threshold === undefined && given.abstain === undefined) return undefined;
  const options = overEarlier({ ...given, positive }, { threshold: kept?.rule });
  return options.abstain === undefined && hasDecision(model, options) ? undefined : options;
}
