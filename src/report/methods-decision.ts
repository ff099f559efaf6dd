// How the models' probabilities became answers.
import { distinct } from "../collections.js";
import { meanDecision, targetOf } from "../evaluate/operating-point.js";
import type { Decision } from "../models/stored.js";
import type { Findings } from "./findings.js";
import { percent } from "./wording.js";

export function decisionSummary(findings: Findings): string | undefined {
  const decisions = decisionsOf(findings);
  const { positive, threshold, rule } = meanDecision(decisions) ?? {};
  if (threshold === undefined) return undefined;
  const thresholds = span(decisions.map((decision) => decision!.threshold!));
  return `An image was called “${positive}” when that probability reached ${decisions.length > 1 ? `its model's threshold (${thresholds})` : thresholds}, ${originOf(rule)}.`;
}

export function decisionMethods(findings: Findings): string[] {
  const decisions = decisionsOf(findings);
  const { validation, abstainBelow, threshold } = meanDecision(decisions) ?? {};
  const together = findings.basis.kind === "folds" && (findings.scored?.test ?? findings.external);
  return [
    validation &&
      `The logits were divided by a temperature (${span(decisions.map((decision) => decision!.temperature))}), fitted to the validation groups by cross-entropy.`,
    decisionSummary(findings) ?? "The predicted class was the most probable one.",
    threshold !== undefined && together && "The mean of the folds' models used the mean of their thresholds.",
    abstainBelow !== undefined &&
      "The answer was “not sure” below a certainty set on the validation groups. Other metrics count those images too.",
  ].filter((sentence) => typeof sentence === "string");
}

function decisionsOf({ variants }: Findings): (Decision | undefined)[] {
  return variants.flatMap(({ runs }) => runs.map(({ decision }) => decision));
}

function originOf(rule?: string): string {
  const target = rule === undefined ? 0 : targetOf(rule);
  if (typeof target === "number") return "a threshold that the authors set";
  const aim =
    target === "youden"
      ? "the highest Youden index"
      : `a ${target.rate} of at least ${percent(target.least)}`;
  return `a threshold chosen on the validation groups for ${aim}`;
}

function span(values: number[]): string {
  return distinct(
    [Math.min(...values), Math.max(...values)].map((value) => Number(value.toPrecision(3))),
  ).join(" to ");
}
