// How the models' probabilities became answers.
import { distinct } from "../collections.js";
import { meanDecision, targetOf } from "../evaluate/operating-point.js";
import type { Decision } from "../models/stored.js";
import type { Findings } from "./findings.js";
import { unitOfSamples } from "./titles.js";
import { percent } from "./wording.js";

export function decisionSummary(findings: Findings): string | undefined {
  const decisions = decisionsOf(findings);
  const { positive, threshold, ...decision } = meanDecision(decisions) ?? {};
  if (threshold === undefined) return undefined;
  const thresholds = span(decisions.map((decision) => decision!.threshold!));
  return `${unitOfSamples(findings.samples) === "case" ? "A case" : "An image"} was called “${positive}” when that probability reached ${decisions.length > 1 ? `its model's threshold (${thresholds})` : thresholds}, ${originOf(decision)}.`;
}

export function decisionMethods(findings: Findings): string[] {
  const decisions = decisionsOf(findings);
  const {
    temperature = 1,
    abstainBelow,
    threshold,
    byGroup,
    confidence,
    classWeights,
    outOfFold,
  } = meanDecision(decisions) ?? {};
  const together = findings.basis.kind === "folds" && (findings.scored?.test ?? findings.external);
  return [
    temperature !== 1 &&
      `The logits were divided by a temperature (${span(decisions.map((decision) => decision!.temperature))}), fitted to the validation groups by cross-entropy.`,
    classWeights &&
      "Each probability was divided by its class's weight in the loss, which restores the classes' prevalence.",
    decisionSummary(findings) ??
      `The predicted class was the most probable one${classWeights ? " before that division" : ""}.`,
    confidence !== undefined &&
      "The threshold was a distribution-free tolerance bound on an order statistic, in which each patient counted once.",
    byGroup?.threshold !== undefined &&
      `A group's mean probability had a threshold of its own (${span(decisions.map((each) => (each!.byGroup ?? each!).threshold!))}), chosen alike on groups' means.`,
    threshold !== undefined && together && "The mean of the folds' models used the mean of their thresholds.",
    abstainBelow !== undefined &&
      `The answer was “not sure” below a certainty set on ${sourceOf(outOfFold)}. Other metrics count those too.`,
  ].filter((sentence) => typeof sentence === "string");
}

function decisionsOf({ variants }: Findings): (Decision | undefined)[] {
  return variants.flatMap(({ runs }) => runs.map(({ decision }) => decision));
}

function sourceOf(outOfFold?: boolean): string {
  return outOfFold ? "the other folds' out-of-fold scores" : "the validation groups";
}

function originOf({ rule, confidence, outOfFold }: Partial<Decision>): string {
  const target = rule === undefined ? 0 : targetOf(rule);
  if (typeof target === "number") return "a threshold that the authors set";
  const aim =
    target === "youden"
      ? "the highest Youden index"
      : `a ${target.rate} of at least ${percent(target.least)}`;
  return `a threshold chosen on ${sourceOf(outOfFold)} for ${aim}${confidence ? `, with ${percent(confidence)} confidence` : ""}`;
}

function span(values: number[]): string {
  return distinct(
    [Math.min(...values), Math.max(...values)].map((value) => Number(value.toPrecision(3))),
  ).join(" to ");
}
