// Metrics as plain text.
import { counted } from "../phrases.js";
import type { Assessment, Estimates } from "../evaluate/assessment.js";
import type { Interval } from "../evaluate/intervals.js";
import type { Metrics } from "../evaluate/metrics.js";
import { CLASS_METRICS, METRIC_TITLES, METRICS, type MetricName } from "../evaluate/scores.js";
import { formatTable } from "./common.js";

export function formatEstimate(value: number | null, interval?: Interval | null): string {
  if (value === null) return "n/a";
  const rounded = (number: number): string => number.toFixed(3).replace("-0.000", "0.000");
  return rounded(value) + (interval ? ` (${interval.map(rounded).join(" to ")})` : "");
}

export function formatMetrics(metrics: Metrics | Assessment): string {
  const { classes, confusion } = metrics;
  // A pretrained model may have a thousand classes that have no part in this data.
  const seen = [...classes.keys()].filter((index) =>
    confusion.some((row, other) => row[index] + confusion[index][other] > 0),
  );
  const intervals = "intervals" in metrics ? metrics.intervals : undefined;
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
      ...seen.map((row) => [classes[row], ...seen.map((column) => confusion[row][column])]),
    ]),
    ...("groups" in metrics ? [describeIntervals(metrics)] : []),
  ].join("\n\n");
}

export function describeIntervals({ groups }: Estimates): string {
  return groups > 1
    ? `In brackets: 95% intervals, by jackknife over ${counted(groups, "group")}.`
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
