// Metrics as plain text.
import { groupBy } from "../collections.js";
import type { Assessment, Estimates } from "../evaluate/assessment.js";
import { CALIBRATION_METRICS, type Calibration } from "../evaluate/calibration.js";
import type { Interval } from "../evaluate/intervals.js";
import type { Metrics } from "../evaluate/metrics.js";
import { CLASS_METRICS, METRIC_TITLES, METRICS, type MetricName } from "../evaluate/scores.js";
import type { Decision } from "../models/stored.js";
import { counted, quoted } from "../phrases.js";
import { countText } from "../report/wording.js";
import { headlineOf } from "../study/results.js";
import type { Evaluation } from "../workflows/evaluate.js";
import { formatTable } from "./common.js";
import { say } from "./progress.js";

const RATES = ["sensitivity", "specificity"] as const;

export function formatEstimate(value: number | null, interval?: Interval | null): string {
  if (value === null) return "n/a";
  const rounded = (number: number): string => number.toFixed(3).replace("-0.000", "0.000");
  return rounded(value) + (interval ? ` (${interval.map(rounded).join(" to ")})` : "");
}

export function formatMetrics(metrics: Metrics & Partial<Assessment>): string {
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
    formatOverall(metrics),
    classTable(CLASS_METRICS.slice(0, 3)),
    classTable(CLASS_METRICS.slice(3)),
    formatTable([
      ["true \\ predicted", ...seen.map((index) => classes[index])],
      ...seen.map((row) => [classes[row], ...seen.map((column) => countText(confusion[row][column]))]),
    ]),
    calibration && formatCalibration(calibration, classes, seen),
    formatDecision(metrics),
    groups && describeIntervals({ groups }),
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

export function describeDecision({ temperature, positive, threshold, validation }: Decision): string {
  const settings = `Its temperature is ${temperature.toPrecision(3)}`;
  if (threshold === undefined) return `${settings}.`;
  const rates = validation && RATES.map((name) => `a ${name} of ${formatEstimate(validation[name])}`);
  return (
    `${settings}, and it answers ${quoted(positive!)} from a probability of ${threshold.toPrecision(3)}.` +
    (rates ? ` On the validation groups, that gave ${rates.join(" and ")}.` : "")
  );
}

/** A table for each column. */
export function formatSubgroups({ subgroups = [], ...all }: Evaluation): string[] {
  const names: MetricName[] = [
    "accuracy",
    "auc",
    ...(all.operatingPoint ? RATES : ["balancedAccuracy" as const]),
  ];
  return [...groupBy(subgroups, ({ column }) => column)].map(([column, members]) =>
    formatTable([
      [column, "images", "groups", ...names.map((name) => METRIC_TITLES[name])],
      ...members.map((each) => [
        ...[each.value || "(blank)", each.samples, each.groups],
        ...names.map((name) =>
          formatEstimate(headlineOf(each, name, all), headlineOf(each.intervals, name, all)),
        ),
      ]),
    ]),
  );
}

/** After the results, where they are seen. */
export function warn(warnings: string[]): void {
  for (const warning of warnings) say(`Warning: ${warning}`);
}

export function describeIntervals({ groups }: Pick<Estimates, "groups">): string {
  return groups > 1
    ? `In brackets: 95% intervals, over ${counted(groups, "group")}.`
    : "There are no intervals, since the data is all one group.";
}

function formatOverall(metrics: Metrics | Assessment): string {
  // Where each group is one image, the second column would repeat the first.
  const grouped = "byGroup" in metrics && metrics.byGroup.samples < metrics.samples;
  const levels: (Metrics | Estimates)[] = grouped ? [metrics, metrics.byGroup] : [metrics];
  const cells = (name: MetricName): string[] =>
    levels.map((level) => formatEstimate(level[name], "intervals" in level ? level.intervals[name] : null));
  const rows = [
    ...(grouped ? [["", "by image", "by group"]] : []),
    ["samples", ...levels.map(({ samples }) => String(samples))],
    ...METRICS.map((name) => {
      const reason = levels.map(({ undefinedBecause }) => undefinedBecause[name]).find(Boolean);
      const [title, values] = [METRIC_TITLES[name], cells(name)];
      if (!reason) return [title, ...values];
      return metrics[name] === null && levels.at(-1)![name] === null
        ? [title, `n/a: ${reason}`]
        : [title, ...values, `n/a: ${reason}`];
    }),
  ];
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(column ? 23 : 18))
        .join(" ")
        .trimEnd(),
    )
    .join("\n");
}
