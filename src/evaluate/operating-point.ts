// Fits a model's decision to its validation groups: a temperature, then a threshold, then when to abstain.
import { z } from "zod";
import { groupBy } from "../collections.js";
import { classIndices } from "../data/labels.js";
import { InputError, option } from "../errors.js";
import type { Decision } from "../models/stored.js";
import { quoted } from "../phrases.js";
import { groupCount, mean, sum, type Case, type GroupedCase } from "./cases.js";
import { certaintyOf, logOf, mostLikely, ruleOf, tempered } from "./decision.js";
import { computeMetrics } from "./metrics.js";

export const decisionSchema = z.object({
  positive: z
    .string()
    .optional()
    .meta({ value: "class", help: "the class to be found, such as the disease" }),
  threshold: z.union([z.string(), z.number()], "must be a rule or a probability").optional().meta({
    section: "Decisions",
    value: "rule",
    help: "sensitivity=0.95, specificity=0.9 or youden on validation, or a probability",
  }),
  abstain: z.number().optional().meta({
    section: "Decisions",
    value: "fraction",
    help: 'answer "not sure" on that share of the validation images',
  }),
});

export type DecisionOptions = z.infer<typeof decisionSchema>;

type Rate = "sensitivity" | "specificity";
type Target = number | "youden" | { rate: Rate; least: number };
type Cut = Record<"threshold" | Rate, number>;

const TEMPERATURES = { lowest: 0.1, highest: 10 };

export function asksForDecision({ positive, threshold, abstain }: DecisionOptions): boolean {
  return [positive, threshold, abstain].some((value) => value !== undefined);
}

export function needsValidation({ threshold, abstain }: DecisionOptions): boolean {
  return abstain !== undefined || (threshold !== undefined && typeof targetOf(threshold) !== "number");
}

/** Refuses what could not be fitted on validation samples with these labels, and so can run before training. */
export function checkDecision(options: DecisionOptions, classes: string[], labels: string[]): void {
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
  if (needsValidation(options) && labels.length === 0) {
    const name = abstain === undefined ? option("threshold", threshold) : option("abstain");
    throw new InputError(
      `${name} is chosen on validation groups, and there are none. Hold some out with ${option("validation", 0.15)}.`,
    );
  }
  if (!needsValidation({ threshold })) return;
  const isPositive = classIndices(labels, classes).map((label) => classes[label] === positive);
  if (!isPositive.includes(true) || !isPositive.includes(false)) {
    throw new InputError(
      `${option("threshold", threshold)} needs validation images of ${quoted(positive!)} and of another class. ` +
        `Add groups, or raise ${option("validation")}.`,
    );
  }
}

/** `validation` holds the model's probabilities before any temperature. */
export function fitDecision(
  validation: GroupedCase[],
  classes: string[],
  options: DecisionOptions,
): Decision {
  checkDecision(
    options,
    classes,
    validation.map(({ label }) => classes[label]),
  );
  const decision: Decision = {
    temperature: fitTemperature(validation),
    positive: positiveOf(options, classes),
  };
  const decided = (): Case[] =>
    validation.map(({ label, probabilities }) => ({
      label,
      probabilities: tempered(probabilities, decision.temperature),
      rule: ruleOf({ classes, decision }),
    }));
  const positive = classes.indexOf(decision.positive!);

  if (options.threshold !== undefined) {
    const target = targetOf(options.threshold);
    decision.threshold = typeof target === "number" ? target : bestCut(cutsOf(decided(), positive), target);
    decision.rule = typeof target === "object" ? `${target.rate}=${target.least}` : String(target);
  }
  if (options.abstain !== undefined) {
    const certainties = Float64Array.from(decided(), certaintyOf).sort();
    const unsure = Math.min(Math.round(options.abstain * certainties.length), certainties.length - 1);
    decision.abstainBelow = ((certainties[unsure - 1] ?? 0) + certainties[unsure]) / 2;
  }
  if (validation.length > 0) {
    const { sensitivity = null, specificity = null } =
      computeMetrics(decided(), classes).perClass[positive] ?? {};
    decision.validation = {
      samples: validation.length,
      groups: groupCount(validation),
      sensitivity,
      specificity,
    };
  }
  return decision;
}

/** The decision of models whose probabilities are averaged. Each setting is the mean of theirs. */
export function meanDecision(decisions: (Decision | undefined)[]): Decision | undefined {
  if (!decisions.every((decision) => decision !== undefined)) return undefined;
  if (decisions.length === 1) return decisions[0];
  const meanOf = (values: (number | null | undefined)[]): number | undefined =>
    values.every((value) => typeof value === "number") ? mean(values) : undefined;
  const parts = decisions.flatMap(({ validation }) => validation ?? []);
  const over = (name: keyof (typeof parts)[number]): number | null =>
    meanOf(parts.map((part) => part[name])) ?? null;
  return {
    ...decisions[0],
    temperature: mean(decisions.map(({ temperature }) => temperature)),
    threshold: meanOf(decisions.map(({ threshold }) => threshold)),
    abstainBelow: meanOf(decisions.map(({ abstainBelow }) => abstainBelow)),
    validation: parts[0] && {
      samples: Math.round(over("samples")!),
      groups: Math.round(over("groups")!),
      sensitivity: over("sensitivity"),
      specificity: over("specificity"),
    },
  };
}

/** That of the lowest cross-entropy. With no mistake to go by it would fall to zero, so it then stays at 1. */
export function fitTemperature(cases: Case[]): number {
  if (cases.every(({ label, probabilities }) => mostLikely(probabilities) === label)) return 1;
  // The loss is convex in one over the temperature, and this is its derivative there.
  const overconfidence = (temperature: number): number =>
    sum(
      cases.map(
        ({ label, probabilities }) =>
          sum(tempered(probabilities, temperature).map((share, at) => share * logOf(probabilities[at]))) -
          logOf(probabilities[label]),
      ),
    );
  let { lowest, highest } = TEMPERATURES;
  while (highest - lowest > 1e-9) {
    const middle = (lowest + highest) / 2;
    if (overconfidence(middle) > 0) lowest = middle;
    else highest = middle;
  }
  return (lowest + highest) / 2;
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

/** Every way to part the cases, from the highest threshold. Each lies midway between two cases, clear of rounding. */
function cutsOf(cases: Case[], positive: number): Cut[] {
  const levels = [...groupBy(cases, ({ probabilities }) => probabilities[positive])].sort(
    ([a], [b]) => b - a,
  );
  const positives = cases.filter(({ label }) => label === positive).length;
  const negatives = cases.length - positives;
  let [found, cleared] = [0, negatives];
  const cuts = [{ threshold: (1 + levels[0][0]) / 2, sensitivity: 0, specificity: 1 }];
  for (const [at, [level, tied]] of levels.entries()) {
    const hits = tied.filter(({ label }) => label === positive).length;
    [found, cleared] = [found + hits, cleared - (tied.length - hits)];
    const threshold = (level + (levels[at + 1]?.[0] ?? 0)) / 2;
    cuts.push({ threshold, sensitivity: found / positives, specificity: cleared / negatives });
  }
  return cuts.filter(({ threshold }) => threshold > 0 && threshold < 1);
}

/** Of the cuts that reach the target, the best in the other rate, and then in the target's own. */
function bestCut(cuts: Cut[], target: Exclude<Target, number>): number {
  if (target === "youden") {
    const youden = ({ sensitivity, specificity }: Cut): number => sensitivity + specificity - 1;
    return cuts.reduce((best, cut) => (youden(cut) > youden(best) + 1e-12 ? cut : best)).threshold;
  }
  const { rate, least } = target;
  const other = rate === "sensitivity" ? "specificity" : "sensitivity";
  const [best] = cuts
    .filter((cut) => cut[rate] >= least)
    .sort((a, b) => b[other] - a[other] || b[rate] - a[rate]);
  if (best) return best.threshold;
  throw new InputError(
    `No threshold gives a ${rate} of ${least} on the validation groups, where the model is wrong with full confidence. Lower ${option("threshold")}.`,
  );
}
