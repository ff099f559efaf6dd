// Failures that a good accuracy or AUC can hide.
import { classIndices } from "../data/labels.js";
import type { Decision } from "../models/stored.js";
import { quoted } from "../phrases.js";
import { sum } from "./cases.js";
import type { Interval } from "./intervals.js";
import type { Metrics } from "./metrics.js";
import type { Scores } from "./scores.js";

const MOST_NAMED_CLASSES = 5;

export function failuresOf(
  metrics: Metrics & { intervals?: Scores<Interval | null> },
  decision?: Decision,
): string[] {
  return [...constantAnswer(metrics), ...missedClasses(metrics), ...fallsFromValidation(metrics, decision)];
}

function constantAnswer({ classes, confusion }: Metrics): string[] {
  const given = classes.filter((_, predicted) => confusion.some((row) => row[predicted] > 0));
  const present = confusion.filter((row) => sum(row) > 0);
  return given.length === 1 && present.length > 1
    ? [`The model predicted ${quoted(given[0])} every time.`]
    : [];
}

/** Those of which it found under half, the worst first. */
function missedClasses({ classes, confusion }: Metrics): string[] {
  const missed = classes
    .map((name, label) => ({ name, found: confusion[label][label], all: sum(confusion[label]) }))
    .filter(({ found, all }) => found < all / 2)
    .sort((a, b) => a.found / a.all - b.found / b.all);
  const others = missed.length - MOST_NAMED_CLASSES;
  return [
    ...missed
      .slice(0, MOST_NAMED_CLASSES)
      .map(({ name, found, all }) => `The model found ${found} of the ${all} labelled ${quoted(name)}.`),
    ...(others > 0 ? [`The model found under half of ${others} more of the classes.`] : []),
  ];
}

function fallsFromValidation(
  { classes, perClass, intervals }: Parameters<typeof failuresOf>[0],
  { positive, threshold, rule, validation }: Partial<Decision> = {},
): string[] {
  if (positive === undefined || threshold === undefined || !validation) return [];
  const [label] = classIndices([positive], classes);
  return (["sensitivity", "specificity"] as const).flatMap((name) => {
    const [before, now] = [validation[name], perClass[label][name]];
    const high = intervals?.perClass[label][name]?.[1] ?? 1;
    // A perfect score on a few validation groups was no promise, and nor was more than the target.
    const [rate, target] = rule?.split("=") ?? [];
    const promised = Math.min(before ?? 0, 1 - 1 / validation.groups, rate === name ? Number(target) : 1);
    if (before === null || now === null || high >= promised) return [];
    const fall = `from ${before.toFixed(3)} on the validation groups to ${now.toFixed(3)}`;
    return `At the threshold, the ${name} for ${quoted(positive)} fell ${fall}.`;
  });
}
