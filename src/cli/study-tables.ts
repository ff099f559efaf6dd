// A study's results as plain text.
import type { Bounded } from "../evaluate/seeds.js";
import { headline } from "../report/headline.js";
import { answeredText, measureTitle, withMainMeasures } from "../report/reader-wording.js";
import { titledResults, variantTitle } from "../report/titles.js";
import {
  comparedLevels,
  comparedMetrics,
  describeSeeds,
  headlineTitle,
  LEVEL_TITLES,
  verdicts,
  type Compared,
} from "../report/verdicts.js";
import type { ReaderComparison } from "../study/readers/comparison.js";
import { headlineOf } from "../study/results.js";
import type { StudyMetrics } from "../workflows/folders/study-outcome.js";
import { formatTable } from "./common.js";
import { describeIntervals, formatEstimate, formatMetrics } from "./metric-tables.js";

export function formatStudy(given: Compared): string {
  const results = titledResults(given);
  const { variants, comparisons } = results;
  const [{ pooled: first }] = variants;
  const seeds = results.seeds ? [describeSeeds(results.seeds)] : [];
  if (variants.length === 1)
    return [formatMetrics(first, { ...variants[0], primary: results.primary }), ...seeds].join("\n");
  const [[level], metrics] = [comparedLevels(results), comparedMetrics(results)];
  const header = (title: string): string[] => [title, ...metrics.map((name) => headlineTitle(name, first))];
  const cells = (scores: NonNullable<Compared["variants"][number]["withinFolds"]>): string[] =>
    metrics.map((name) => {
      const { value, interval } = headlineOf(scores, name, first);
      return formatEstimate(value, interval);
    });
  return [
    formatTable([
      header(LEVEL_TITLES[level]),
      ...variants.map((variant) => [
        variant.name,
        ...metrics
          .map((name) => headline(level === "withinFolds" ? variant : { pooled: variant.pooled }, name))
          .map(({ value, interval }) => formatEstimate(value, interval)),
      ]),
    ]),
    formatTable([
      header("paired difference"),
      ...comparisons.map((each) => [`${each.variant} - ${each.baseline}`, ...cells(each[level])]),
    ]),
    [
      `${describeIntervals(first)} Always naming the largest class would have an accuracy of ${formatEstimate(first.majorityBaseline)}.`,
      ...seeds,
      ...verdicts(results),
    ].join("\n"),
  ].join("\n\n");
}

/** A table for each kind of reader, with the differences under the scores. */
export function formatReaders({ tables = [], agreement = [] }: Partial<ReaderComparison> = {}): string[] {
  const row = (title: string, values: Bounded[]): string[] => [
    title,
    ...values.map(({ value, interval }) => formatEstimate(value, interval)),
  ];
  const kappas = agreement.map((each) => row(`${each.first} and ${variantTitle(each.second)}`, [each]));
  return [
    ...tables
      .map(withMainMeasures)
      .map((each) =>
        formatTable([
          [`on ${answeredText(each)}`, ...each.measures.map(measureTitle)],
          ...each.variants.map(({ name, values }) => row(variantTitle(name), values)),
          ...each.readers.map(({ name, values }) => row(name, values)),
          ...each.differences.map(({ variant, reader, values }) =>
            row(`${variantTitle(variant)} - ${reader}`, values),
          ),
        ]),
      ),
    ...(kappas.length > 0 ? [formatTable([["agreement", "kappa"], ...kappas])] : []),
  ];
}

export function studyWarnings({ variants, test }: StudyMetrics): string[] {
  const of = (some: Compared["variants"], where: string): string[] =>
    some.flatMap(({ name, pooled }) =>
      pooled.warnings.map((warning) => `${variantTitle(name)}, ${where}: ${warning}`),
    );
  return [...of(variants, "in the folds"), ...of(test?.variants ?? [], "in the test")];
}
