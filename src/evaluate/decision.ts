// From a model's probabilities to its answer.
import { classIndices } from "../data/labels.js";
import { weightsOfClasses } from "../models/calibration.js";
import type { Decision, StoredModel } from "../models/stored.js";

/** A model's `decision`, with the positive class as an index. Without a threshold, the likeliest class wins. */
export interface Rule {
  positive?: number;
  threshold?: number;
  abstainBelow?: number;
  /** Without a threshold, each class's probability counts so many times. */
  weights?: number[];
  /** What takes their place for the mean of a group's images. */
  byGroup?: Decision["byGroup"];
}

export interface Predicted {
  probabilities: number[];
  rule?: Rule;
}

export const NOT_SURE: string = "not sure";

/** The smallest normal f32. Below it, a probability from the GPU says nothing more. */
const SMALLEST_PROBABILITY = 2 ** -126;

export function ruleOf({ classes, decision }: Pick<StoredModel, "classes" | "decision">): Rule | undefined {
  if (!decision) return undefined;
  const { positive, threshold, abstainBelow, byGroup } = decision;
  const weights = weightsOfClasses({ classes, decision });
  return {
    positive: positive === undefined ? undefined : classIndices([positive], classes)[0],
    threshold,
    abstainBelow,
    ...(weights && { weights }),
    ...(byGroup && { byGroup }),
  };
}

/** The rule or the decision for the mean of this many images. */
export function forMeanOf<Each extends Rule | Decision | undefined>(images: number, rule: Each): Each {
  return images > 1 && rule?.byGroup ? { ...rule, ...rule.byGroup } : rule;
}

/** The class that a model gives for these probabilities, and whether it is sure enough to answer. */
export function answerOf(
  model: Pick<StoredModel, "classes" | "decision">,
  probabilities: number[],
): { label: string; sure: boolean } {
  const predicted = { probabilities, rule: ruleOf(model) };
  return { label: model.classes[predictedClass(predicted)], sure: isSure(predicted) };
}

export function mostLikely(probabilities: number[]): number {
  return probabilities.reduce((best, value, index) => (value > probabilities[best] ? index : best), 0);
}

export function predictedClass({
  probabilities,
  rule: { positive, threshold, weights } = {},
}: Predicted): number {
  if (positive === undefined || threshold === undefined) return mostLikely(weighted(probabilities, weights));
  return probabilities[positive] >= threshold
    ? positive
    : mostLikely(probabilities.map((value, label) => (label === positive ? -1 : value)));
}

/** The top probability. With a threshold, the odds are first shifted so that the threshold lies at one half. */
export function certaintyOf({
  probabilities,
  rule: { positive, threshold, weights } = {},
}: Predicted): number {
  if (positive === undefined || threshold === undefined) return Math.max(...weighted(probabilities, weights));
  return sigmoid(Math.abs(logOdds(probabilities, positive) - Math.log(threshold / (1 - threshold))));
}

export function isSure(predicted: Predicted): boolean {
  return certaintyOf(predicted) >= (predicted.rule?.abstainBelow ?? 0);
}

/** From the plain softmax to the probabilities that a model with this decision gives. */
export function calibrated(
  probabilities: number[],
  model: Pick<StoredModel, "classes" | "decision">,
): number[] {
  const unweighing = weightsOfClasses(model)?.map((weight) => 1 / weight);
  return weighted(tempered(probabilities, model.decision?.temperature), unweighing);
}

function weighted(probabilities: number[], weights?: number[]): number[] {
  if (!weights) return probabilities;
  const total = probabilities.reduce((sum, value, at) => sum + value * weights[at], 0);
  return probabilities.map((value, at) => (value * weights[at]) / total);
}

/** What the softmax would have given with its logits divided by the temperature. */
export function tempered(probabilities: number[], temperature: number = 1): number[] {
  if (temperature === 1) return probabilities;
  const top = logOf(probabilities[mostLikely(probabilities)]);
  const powers = probabilities.map((value) => Math.exp((logOf(value) - top) / temperature));
  const total = powers.reduce((a, b) => a + b, 0);
  return powers.map((power) => power / total);
}

export function logOf(probability: number): number {
  return Math.log(Math.max(probability, SMALLEST_PROBABILITY));
}

/** The others are summed, since one less a probability near 1 has lost its digits. */
export function logOdds(probabilities: number[], label: number): number {
  const others = probabilities.reduce((total, value, at) => (at === label ? total : total + value), 0);
  return logOf(probabilities[label]) - logOf(others);
}

export function sigmoid(value: number): number {
  return 1 / (1 + Math.exp(-value));
}
