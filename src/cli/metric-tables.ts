// Metrics as plain text.
import { groupBy } from "../collections.js";
import { UNKNOWN_PATIENTS_RISK } from "../data/groups/grouping.js";
import type { Assessment, Estimates } from "../evaluate/assessment.js";
import { CALIBRATION_METRICS, type Calibration } from "../evaluate/calibration.js";
import type { Interval } from "../evaluate/intervals.js";
import { CLASS_METRICS, METRIC_TITLES, METRICS, type MetricName } from "../evaluate/scores.js";
import type { Decision } from "../models/stored.js";
import { counted, quoted } from "../phrases.js";
import { headline, primaryResult, type Headline, type Result } from "../report/headline.js";
import { headlineTitle } from "../report/verdicts.js";
import { countText } from "../report/wording.js";
import { headlineOf } from "../study/results.js";
import type { Evaluation } from "../workflows/evaluate.js";
import { formatTable } from "./common.js";
import { say } from "./progress.js";

const RATES = ["sensitivity", "specificity"] as const;

interface Column {
  title: string;
  samples: number;
  scoreOf(this: void, name: MetricName): Headline;
}

export function formatEstimate(value: number | null, interval?: Interval | null): string {
  if (value === null) return "n/a";
  const rounded = (number: number): string => number.toFixed(3).replace("-0.000", "0.000");
  return rounded(value) + (interval ? ` (${interval.map(rounded).join(" to ")})` : "");
}

/** `study` is for a cross-validation, whose pooled `metrics` these are. */
export function formatMetrics(
  metrics: Assessment,
  { primary, ...study }: Omit<Result, "pooled"> & { primary?: MetricName } = {},
): string {
  const { classes, confusion } = metrics;
  // A pretrained model may have a thousand classes that have no part in this data.
  const seen = [...classes.keys()].filter((index) =>
    confusion.some((row, other) => row[index] + confusion[index][other] > 0),
  );
  const { intervals, calibration, groups } = metrics;
  const classTable = (names: (typeof CLASS_METRICS)[number][]): string =>
    formatTable([
      ["against the rest", ...names.map((name) => METRIC_TITLES[name])],
      ...seen.map((label) => [
        classes[label],
        ...names.map((name) =>
          formatEstimate(metrics.perClass[label][name], intervals?.perClass[label][name]),
        ),
      ]),
    ]);
  return [
    formatHeadline(primaryResult({ ...study, pooled: metrics }, primary)),
    formatOverall({ ...study, pooled: metrics }),
    classTable(CLASS_METRICS.slice(0, 3)),
    classTable(CLASS_METRICS.slice(3)),
    formatTable([
      ["true \\ predicted", ...seen.map((index) => classes[index])],
      ...seen.map((row) => [classes[row], ...seen.map((column) => countText(confusion[row][column]))]),
    ]),
    calibration && formatCalibration(calibration, classes, seen),
    formatDecision(metrics),
    groups && describeIntervals(metrics),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function formatCalibration(
  { perClass, intervals }: Calibration,
  classes: string[],
  labels: number[],
): string {
  return formatTable([
    ["calibration", "Brier score", "slope", "intercept"],
    ...labels.map((label) => [
      classes[label],
      ...CALIBRATION_METRICS.map((name) =>
        formatEstimate(perClass[label][name], intervals.perClass[label][name]),
      ),
    ]),
  ]);
}

function formatDecision({ operatingPoint: point, abstention }: Partial<Assessment>): string {
  const rates = point && RATES.map((name) => `${name} ${formatEstimate(point[name], point.intervals[name])}`);
  const threshold = point?.threshold ? ` at a threshold of ${point.threshold.toPrecision(3)}` : "";
  return [
    point && `For ${quoted(point.positive)}${threshold}: ${rates!.join(", ")}.`,
    abstention &&
      `Sure of ${formatEstimate(abstention.coverage)} of the images, with an accuracy on those of ` +
        `${formatEstimate(abstention.accuracy, abstention.intervals.accuracy)}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function describeDecision(decision: Decision): string {
  const { temperature, positive, threshold, byGroup, rule, confidence, validation } = decision;
  const settings = `Its temperature is ${temperature.toPrecision(3)}`;
  const weighing = ", and it answers with the class that is likeliest when weighted as in training";
  if (threshold === undefined) return `${settings}${decision.classWeights ? weighing : ""}.`;
  const forMeans = byGroup?.threshold && `, or ${byGroup.threshold.toPrecision(3)} for a group's mean`;
  const rates = validation && RATES.map((name) => `a ${name} of ${formatEstimate(validation[name])}`);
  return (
    `${settings}, and it answers ${quoted(positive!)} from a probability of ${threshold.toPrecision(3)}${forMeans || ""}.` +
    (rates ? ` On the validation groups, that gave ${rates.join(" and ")}.` : "") +
    (confidence
      ? ` A ${rule!.replace("=", " of ")} or more is ${100 * confidence}% likely on new patients like those.`
      : "")
  );
}

/** For each column, a table of scores and one of differences. */
export function formatSubgroups({ subgroups = [], ...all }: Evaluation): string[] {
  const names: MetricName[] = [
    "accuracy",
    "auc",
    ...(all.operatingPoint ? RATES : ["balancedAccuracy" as const]),
  ];
  const titles = names.map((name) => headlineTitle(name, all));
  return [...groupBy(subgroups, ({ column }) => column)].flatMap(([column, members]) => {
    const scores = members.map((each) => [
      ...[each.value || "(blank)", each.samples, each.groups],
      ...names.map((name) =>
        formatEstimate(headlineOf(each, name, all), headlineOf(each.intervals, name, all)),
      ),
    ]);
    const differences = members.flatMap(({ value, difference }) => {
      if (!difference) return [];
      const gaps = names.map((name) => headlineOf(difference.scores, name, all));
      return [
        [
          `${value || "(blank)"} - ${difference.from}`,
          ...gaps.map((gap) => formatEstimate(gap.value, gap.interval)),
        ],
      ];
    });
    return [
      formatTable([[column, "images", "groups", ...titles], ...scores]),
      ...(differences.length > 0 ? [formatTable([["difference", ...titles], ...differences])] : []),
    ];
  });
}

/** After the results, where they are seen. */
export function warn(warnings: string[]): void {
  for (const warning of warnings) say(`Warning: ${warning}`);
}

export function describeIntervals({ groups, grouping }: Pick<Estimates, "groups" | "grouping">): string {
  const caveat = grouping === "unknown" ? ` Patients are unknown. ${UNKNOWN_PATIENTS_RISK}` : "";
  return groups > 1
    ? `In brackets: 95% intervals, over ${counted(groups, "group")}.${caveat}`
    : `There are no intervals, since the data is all one group.${caveat}`;
}

export function formatHeadline({ title, value, interval, withinFolds }: Headline): string {
  return `Primary result: ${title} ${formatEstimate(value, interval)}${withinFolds ? ", as the mean within folds" : ""}.`;
}

function formatOverall(result: Result): string {
  const { pooled } = result;
  // An earlier release's test.json has no scores by group.
  const { byGroup = pooled, samples } = pooled;
  const byFold = headline(result).withinFolds;
  const columnOf = (level: Estimates, title: string): Column => ({
    title: byFold ? `pooled, ${title}` : title,
    samples: level.samples,
    scoreOf: (name) => headline({ pooled: { ...pooled, ...level } }, name),
  });
  const columns: Column[] = [
    ...(byFold
      ? [{ title: "within folds", samples, scoreOf: (name: MetricName) => headline(result, name) }]
      : []),
    columnOf(pooled, "by image"),
    // Where each group is one image, this would repeat the last.
    ...(byGroup.samples < samples ? [columnOf(byGroup, "by group")] : []),
  ];
  const rows = [
    ...(columns.length > 1 ? [["", ...columns.map(({ title }) => title)]] : []),
    ["samples", ...columns.map(({ samples }) => String(samples))],
    ...METRICS.map((name) => {
      const scores = columns.map(({ scoreOf }) => scoreOf(name));
      const reason = pooled.undefinedBecause[name] ?? byGroup.undefinedBecause[name];
      const lacking = scores.filter(({ value }) => value === null).length;
      const cells = scores.map(({ value, interval }) => formatEstimate(value, interval));
      if (lacking === 0 || !reason) return [scores[0].title, ...cells];
      return [scores[0].title, ...(lacking < scores.length ? cells : []), `n/a: ${reason}`];
    }),
  ];
  const titleWidth = Math.max(...rows.map(([title]) => title.length)) + 1;
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(column ? 23 : titleWidth))
        .join(" ")
        .trimEnd(),
    )
    .join("\n");
}
