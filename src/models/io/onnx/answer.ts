import { weightsOfClasses } from "../../calibration.js";
import type { StoredModel } from "../../stored.js";
import { ElementType, type Graph, type Port } from "./graph.js";

/**
 * Adds an output with the index of each image's class, or -1 for "not sure", by the rules of evaluate/decision.ts.
 * A model that always answers with its likeliest class needs none.
 */
export function answer(
  graph: Graph,
  probabilities: string,
  { classes, decision }: StoredModel,
): Port | undefined {
  const { positive, threshold, abstainBelow } = decision ?? {};
  const weights = weightsOfClasses({ classes, decision });
  if (threshold === undefined && abstainBelow === undefined && !weights) return undefined;
  const likeliest = (scores: string): string => graph.node("ArgMax", [scores], { axis: 1, keepdims: 0 });
  const largest = (scores: string): string => graph.node("ReduceMax", [scores], { axes: [1], keepdims: 0 });
  const indicator = (isPositive: boolean): string =>
    graph.floats(classes.map((name) => Number((name === positive) === isPositive)));

  let label: string;
  let isUnsure: () => string;
  if (threshold === undefined) {
    const logOfWeighted = (): string =>
      graph.node("Log", [graph.node("Mul", [probabilities, graph.floats(weights!)])]);
    const weighted = weights ? graph.node("Softmax", [logOfWeighted()]) : probabilities;
    label = likeliest(weighted);
    isUnsure = () => graph.node("Less", [largest(weighted), graph.scalar(abstainBelow!)]);
  } else {
    const score = largest(graph.node("Mul", [probabilities, indicator(true)]));
    const reaches = (level: number): string => graph.node("GreaterOrEqual", [score, graph.scalar(level)]);
    const other = likeliest(
      graph.node("Sub", [graph.node("Mul", [probabilities, indicator(false)]), indicator(true)]),
    );
    label = graph.node("Where", [reaches(threshold), graph.integers([classes.indexOf(positive!)]), other]);
    // The model is unsure within a band round the threshold, whose two ends are equally far from it in log odds.
    isUnsure = () => {
      const [odds, margin] = [threshold, Math.max(abstainBelow!, 0.5)].map((share) => share / (1 - share));
      const [low, high] = [odds / margin, odds * margin].map((end) => 1 - 1 / (1 + end));
      return graph.node("Xor", [reaches(low), reaches(high)]);
    };
  }
  if (abstainBelow !== undefined) label = graph.node("Where", [isUnsure(), graph.integers([-1]), label]);
  return { name: graph.node("Identity", [label], {}, "answer"), type: ElementType.int64, shape: [] };
}
