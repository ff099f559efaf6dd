import type { Estimates, Level } from "../evaluate/assessment.js";
import { CALIBRATION_METRICS } from "../evaluate/calibration.js";
import { sum } from "../evaluate/cases.js";
import type { Difference, Interval } from "../evaluate/intervals.js";
import { CLASS_METRICS, METRIC_TITLES, METRICS, type MetricName } from "../evaluate/scores.js";
import { counted } from "../phrases.js";
import { headlineOf, type StudyResults, type VariantResults } from "../study/results.js";
import { breakable, html, table, type Content, type Markup } from "./html.js";
import { comparedMetrics, headlineTitle, unitOf, type ComparedLevel } from "./verdicts.js";
import { capitalised, countText, differenceText, digitsOf, intervalText, scoreText } from "./wording.js";

export const INTERVALS: string = "Small print gives 95% intervals, which allow for groups.";
export const BY_GROUP: string = "Each group counts once, with the mean of its probabilities.";

export function titleOf(metric: MetricName): string {
  return capitalised(METRIC_TITLES[metric]);
}

export function estimatesOf({ pooled }: VariantResults, level: Level): Estimates {
  return level === "byImage" ? pooled : pooled.byGroup;
}

export function sizeOf(results: StudyResults): string {
  const [{ pooled }] = results.variants;
  return `${counted(pooled.samples, unitOf(results))} in ${counted(pooled.groups, "group")}`;
}

export function metricsTable({ variants }: StudyResults, level: Level): Markup {
  const [{ pooled }] = variants;
  const columns = variants.map((variant) => estimatesOf(variant, level));
  const rows = METRICS.map((metric) => [
    capitalised(headlineTitle(metric, pooled)),
    ...columns.map((column) =>
      estimate(metric, headlineOf(column, metric, pooled), headlineOf(column.intervals, metric, pooled)),
    ),
  ]);
  const brier = variants.map(({ pooled: { calibration } }) =>
    estimate("loss", calibration.brier, calibration.intervals.brier),
  );
  if (level === "byImage") rows.push(["Brier score", ...brier]);
  return html`<div class="inline">${table(["Metric", ...variants.map(({ name }) => name)], rows)}</div>`;
}

export function classTable(results: StudyResults, kind: string = "Variant"): Markup {
  return byClass(results, [kind, ...CLASS_METRICS.map(titleOf)], ({ perClass, intervals }, label) =>
    CLASS_METRICS.map((metric) =>
      estimate(metric, perClass[label][metric], intervals.perClass[label][metric]),
    ),
  );
}

export function calibrationTable(results: StudyResults, kind: string = "Variant"): Markup {
  return byClass(results, [kind, "Brier score", "Slope", "Intercept"], ({ calibration }, label) =>
    // These are written as plain decimals, as the loss is.
    CALIBRATION_METRICS.map((metric) =>
      estimate("loss", calibration.perClass[label][metric], calibration.intervals.perClass[label][metric]),
    ),
  );
}

/** A row for each class and variant. `kind` heads the variants' column, if there are several. */
function byClass(
  { classes, variants }: StudyResults,
  [kind, ...titles]: string[],
  cellsOf: (assessment: VariantResults["pooled"], label: number) => Content[],
): Markup {
  const several = variants.length > 1;
  const rows = classes.flatMap((name, label) =>
    variants.map(({ name: variant, pooled }) => {
      const size = html`<small>n = ${countText(sum(pooled.confusion[label]))}</small>`;
      const headings = several
        ? [name, html`${breakable(variant)} ${size}`]
        : [html`${breakable(name)} ${size}`];
      return [...headings, ...cellsOf(pooled, label)];
    }),
  );
  return table(["Class", ...(several ? [kind] : []), ...titles], rows, several ? 2 : 1);
}

export function foldTable({ variants }: StudyResults, metric: MetricName): Markup {
  const row = (title: Content, cellOf: (variant: VariantResults) => Content): Content[] => [
    title,
    ...variants.map(cellOf),
  ];
  const header = [
    capitalised(headlineTitle(metric, variants[0].pooled)),
    ...variants.map(({ name }) => name),
  ];
  const rows = [
    ...variants[0].folds.map(({ samples }, at) =>
      row(`Fold ${at + 1} (n = ${samples})`, ({ folds, pooled }) =>
        scoreText(metric, headlineOf(folds[at], metric, pooled)),
      ),
    ),
    row("Mean ± SD", (variant) => meanCell(variant, variant.acrossFolds, metric)),
    row("All folds pooled", ({ pooled }) =>
      estimate(metric, headlineOf(pooled, metric, pooled), headlineOf(pooled.intervals, metric, pooled)),
    ),
  ];
  return table(header, rows);
}

export function seedTable({ variants, seeds = [] }: StudyResults, metric: MetricName): Markup {
  const rows = seeds.map((seed, at) => [
    `Seed ${seed}`,
    ...variants.map(({ bySeed, pooled }) => scoreText(metric, headlineOf(bySeed![at], metric, pooled))),
  ]);
  return table(
    [capitalised(headlineTitle(metric, variants[0].pooled)), ...variants.map(({ name }) => name)],
    [...rows, ["Mean ± SD", ...variants.map((variant) => meanCell(variant, variant.acrossSeeds!, metric))]],
  );
}

function meanCell(
  { withinFolds, pooled }: VariantResults,
  spreads: VariantResults["acrossFolds"],
  metric: MetricName,
): Content {
  const spread = headlineOf(spreads, metric, pooled);
  if (!spread) return "n/a";
  const { interval } = headlineOf(withinFolds, metric, pooled);
  return html`${scoreText(metric, spread.mean)} ± ${digitsOf(metric, spread.deviation)}
  ${range(metric, interval)}`;
}

export function differencesTable(results: StudyResults, level: ComparedLevel): Markup {
  const [metrics, [{ pooled }]] = [comparedMetrics(results), results.variants];
  return table(
    ["Difference", ...metrics.map((metric) => capitalised(headlineTitle(metric, pooled)))],
    results.comparisons.map((comparison) => [
      `${comparison.variant} − ${comparison.baseline}`,
      ...metrics.map((metric) => differenceCell(metric, headlineOf(comparison[level], metric, pooled))),
    ]),
  );
}

/** Each class's sensitivity and specificity, which a mean over the classes could hide. */
export function classDifferencesTable(results: StudyResults, level: ComparedLevel): Markup {
  const rates = ["sensitivity", "specificity"] as const;
  const rows = results.comparisons.flatMap((comparison) =>
    results.classes.map((name, label) => [
      `${comparison.variant} − ${comparison.baseline}`,
      name,
      ...rates.map((rate) => differenceCell(rate, comparison[level].perClass[label][rate])),
    ]),
  );
  return table(["Difference", "Class", ...rates.map(titleOf)], rows, 2);
}

export function differenceCell(metric: MetricName, { value, interval, separated }: Difference): Markup {
  if (value === null) return html`n/a`;
  const text = differenceText(metric, value);
  return html`${separated ? html`<strong>${text}</strong>` : text} ${range(metric, interval)}
    <small>${separated ? "separated" : "not separated"}</small>`;
}

export function estimate(metric: MetricName, value: number | null, interval: Interval | null): Markup {
  return html`${scoreText(metric, value)} ${value !== null && range(metric, interval)}`;
}

function range(metric: MetricName, interval: Interval | null): Markup {
  return html`<small>${interval ? intervalText(metric, interval) : "no interval"}</small>`;
}
