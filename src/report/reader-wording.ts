// What a comparison with readers comes to, in the same words for the report and the terminal.
import { METRIC_TITLES, type MetricName } from "../evaluate/scores.js";
import { counted } from "../phrases.js";
import type { Measure, ReaderTable } from "../study/readers/comparison.js";
import { variantTitle } from "./titles.js";
import { differenceText, scoreText, withInterval } from "./wording.js";

const MOST_MEASURES = 6;

export function measureTitle({ metric, class: name }: Measure): string {
  if (metric === "kappa") return "kappa with the labels";
  return name === undefined || metric === "auc"
    ? METRIC_TITLES[metric]
    : `${METRIC_TITLES[metric]} for “${name}”`;
}

/** Kappa is written as a plain decimal, as an AUC is. */
export function writtenAs({ metric }: Measure): MetricName {
  return metric === "kappa" ? "auc" : metric;
}

export function answeredText({ answered, unanswered, ...table }: ReaderTable): string {
  const by = table.by === "group" ? "group" : "sample";
  return unanswered > 0
    ? `the ${answered} of ${counted(answered + unanswered, by)} with an answer`
    : `all ${counted(answered, by)}`;
}

/** A sentence for each variant and reader, on the table's first measure. */
export function readerVerdicts(compared: ReaderTable): string[] {
  const { measures, variants, readers, differences } = compared;
  const metric = writtenAs(measures[0]);
  const scoreOf = (rows: ReaderTable["readers"], name: string): string =>
    scoreText(metric, rows.find((row) => row.name === name)!.values[0].value);
  return differences.map(({ variant, reader, values: [{ value, interval, separated }] }) => {
    const model = variants.length > 1 ? `“${variantTitle(variant)}”` : "the model";
    return (
      `On ${answeredText(compared)}, the ${measureTitle(measures[0])} was ${scoreOf(variants, variant)} for ${model} and ` +
      `${scoreOf(readers, reader)} for “${reader}”: a difference of ${withInterval(metric, differenceText(metric, value), interval)}` +
      `${separated || value === null ? "" : ", which the data cannot tell from none"}.`
    );
  });
}

/** Each class's sensitivity would make a table of many classes too wide. The CSV and the JSON keep them. */
export function withMainMeasures(compared: ReaderTable): ReaderTable {
  const { measures, variants, readers, differences } = compared;
  if (measures.length <= MOST_MEASURES) return compared;
  const isMain = (_: unknown, at: number): boolean => measures[at].class === undefined;
  const narrowed = <Row extends { values: unknown[] }>(rows: Row[]): Row[] =>
    rows.map((row) => ({ ...row, values: row.values.filter(isMain) }));
  return {
    ...compared,
    measures: measures.filter(isMain),
    variants: narrowed(variants),
    readers: narrowed(readers),
    differences: narrowed(differences),
  };
}
