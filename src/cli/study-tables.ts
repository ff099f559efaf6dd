// A study's results as plain text.
import { METRIC_TITLES } from "../evaluate/scores.js";
import type { Comparison, VariantResults } from "../study/results.js";
import { formatTable } from "./common.js";
import { describeIntervals, formatEstimate, formatMetrics } from "./metric-tables.js";

const HEADLINE = ["accuracy", "balancedAccuracy", "auc"] as const;

export function formatStudy({
  variants,
  comparisons,
}: {
  variants: Pick<VariantResults, "name" | "pooled">[];
  comparisons: Comparison[];
}): string {
  if (variants.length === 1) return formatMetrics(variants[0].pooled);
  const header = (first: string): string[] => [first, ...HEADLINE.map((name) => METRIC_TITLES[name])];
  const [{ pooled: first }] = variants;
  return [
    formatTable([
      header("by image"),
      ...variants.map(({ name, pooled }) => [
        name,
        ...HEADLINE.map((metric) => formatEstimate(pooled[metric], pooled.intervals[metric])),
      ]),
    ]),
    formatTable([
      header("paired difference"),
      ...comparisons.map(({ variant, baseline, byImage }) => [
        `${variant} - ${baseline}`,
        ...HEADLINE.map((metric) => formatEstimate(byImage[metric].value, byImage[metric].interval)),
      ]),
    ]),
    [
      `${describeIntervals(first)} Always naming the largest class would have an accuracy of ${formatEstimate(first.majorityBaseline)}.`,
      ...comparisons.map(verdictOn),
    ].join("\n"),
  ].join("\n\n");
}

function verdictOn({ variant, baseline, byImage }: Comparison): string {
  const findings = HEADLINE.filter((metric) => byImage[metric].separated).map(
    (metric) => `${byImage[metric].value! > 0 ? "higher" : "lower"} ${METRIC_TITLES[metric]}`,
  );
  return findings.length === 0
    ? `The data cannot separate ${variant} from ${baseline} on these metrics.`
    : `Against ${baseline}, ${variant} has ${new Intl.ListFormat("en-GB").format(findings)}.`;
}
