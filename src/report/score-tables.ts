import { counted } from "../phrases.js";
import type { Estimates } from "../evaluate/assessment.js";
import type { Difference, Interval } from "../evaluate/intervals.js";
import { sum } from "../evaluate/cases.js";
import { CLASS_METRICS, METRIC_TITLES, METRICS, type MetricName } from "../evaluate/scores.js";
import type { StudyResults } from "../study/results.js";
import { html, table, type Markup } from "./html.js";
import { capitalised, differenceText, digitsOf, intervalText, scoreText } from "./wording.js";

export type Level = "byImage" | "byGroup";

/** The differences that the page shows. The CSV has them all. */
export const COMPARED: MetricName[] = ["accuracy", "balancedAccuracy", "auc"];

const titleOf = (metric: MetricName): string => capitalised(METRIC_TITLES[metric]);

export function estimatesOf({ pooled }: StudyResults["variants"][number], level: Level): Estimates {
  return level === "byImage" ? pooled : pooled.byGroup;
}

/** Where each group is one image, scores by group would repeat those by image. */
export function groupsDiffer({ variants: [{ pooled }] }: StudyResults): boolean {
  return pooled.byGroup.samples < pooled.samples;
}

export function sizeOf({ variants: [{ pooled }] }: StudyResults): string {
  return `${counted(pooled.samples, "image")} in ${counted(pooled.groups, "group")}`;
}

export function metricsTable({ variants }: StudyResults, level: Level): Markup {
  const columns = variants.map((variant) => estimatesOf(variant, level));
  return table(
    ["Metric", ...variants.map(({ name }) => name)],
    METRICS.map((metric) => [
      titleOf(metric),
      ...columns.map((column) => estimate(metric, column[metric], column.intervals[metric])),
    ]),
  );
}

export function classTable({ classes, variants }: StudyResults): Markup {
  const several = variants.length > 1;
  const rows = classes.flatMap((name, label) =>
    variants.map(({ name: variant, pooled }, at) => [
      at === 0 && html`${name} <small>n = ${sum(pooled.confusion[label])}</small>`,
      ...(several ? [variant] : []),
      ...CLASS_METRICS.map((metric) =>
        estimate(metric, pooled.perClass[label][metric], pooled.intervals.perClass[label][metric]),
      ),
    ]),
  );
  return table(
    ["Class", ...(several ? ["Variant"] : []), ...CLASS_METRICS.map(titleOf)],
    rows,
    several ? 2 : 1,
  );
}

export function foldTable({ variants }: StudyResults, metric: MetricName): Markup {
  const folds = variants[0].folds.map(
    ({ samples }, at) => html`Fold ${at + 1} <small>n = ${samples}</small>`,
  );
  const rows = variants.map(({ name, folds, acrossFolds, pooled }) => {
    const spread = acrossFolds[metric];
    return [
      name,
      ...folds.map((fold) => scoreText(metric, fold[metric])),
      spread ? `${scoreText(metric, spread.mean)} ± ${digitsOf(metric, spread.deviation)}` : "n/a",
      estimate(metric, pooled[metric], pooled.intervals[metric]),
    ];
  });
  return table([titleOf(metric), ...folds, "Mean ± SD", "All folds"], rows);
}

export function differencesTable({ comparisons }: StudyResults, level: Level): Markup {
  const cell = (metric: MetricName, { value, interval, separated }: Difference): Markup => {
    const text = differenceText(metric, value);
    return html`${separated ? html`<strong>${text}</strong>` : text} ${range(metric, interval)}
    ${value !== null && html`<small>${separated ? "separated" : "not separated"}</small>`}`;
  };
  return table(
    ["Difference", ...COMPARED.map(titleOf)],
    comparisons.map((comparison) => [
      `${comparison.variant} − ${comparison.baseline}`,
      ...COMPARED.map((metric) => cell(metric, comparison[level][metric])),
    ]),
  );
}

function estimate(metric: MetricName, value: number | null, interval: Interval | null): Markup {
  // The baseline is a fact of the data. Resampled, it would only grow, as any maximum does.
  const uncertain = value !== null && metric !== "majorityBaseline";
  return html`${scoreText(metric, value)} ${uncertain && range(metric, interval)}`;
}

function range(metric: MetricName, interval: Interval | null): Markup {
  return html`<small>${interval ? intervalText(metric, interval) : "no interval"}</small>`;
}
