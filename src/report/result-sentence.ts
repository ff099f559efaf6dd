// The result in one sentence, which a paper could quote.
import type { Assessment } from "../evaluate/assessment.js";
import { CLASS_METRICS, METRIC_TITLES, type MetricName } from "../evaluate/scores.js";
import { headlineOf, type StudyResults } from "../study/results.js";
import { primaryResult } from "./headline.js";
import type { NamedSet } from "./scored-sets.js";
import { comparedLevels, headlineTitle, unitOf } from "./verdicts.js";
import { differenceText, intervalText, listed, scoreText, withInterval } from "./wording.js";

/** What a report leads with. */
export interface Lead {
  /** The place of the variant that ranks first in the first set. The other sets have no say in choosing it. */
  at: number;
  /** The primary metric, or accuracy where that is undefined. */
  metric: MetricName;
}

export function leadOf({ variants, ranking, primary }: StudyResults): Lead {
  const at = variants.findIndex(({ name }) => name === ranking[0]);
  return { at, metric: primaryResult(variants[at], primary).value === null ? "accuracy" : primary };
}

export function resultSentence([first, ...others]: NamedSet[]): string {
  const { variants } = first.results;
  const { at, metric } = leadOf(first.results);
  const { name, pooled } = variants[at];
  const scoreIn = ({ results }: NamedSet): string | undefined => {
    const { value, interval } = primaryResult(results.variants[at], metric);
    return value === null ? undefined : withInterval(metric, scoreText(metric, value), interval);
  };
  const subject =
    variants.length > 1
      ? `the ${variants.length > 2 ? "best" : "better"} of ${variants.length} models, “${name}”,`
      : "the model";
  const title = pooled.operatingPoint ? METRIC_TITLES[metric] : headlineTitle(metric, pooled);
  const elsewhere = listed(others.map((set) => scoreIn(set) && `${scoreIn(set)} on ${settingOf(set)}`));
  return (
    `${first.name === "folds" ? "In" : "On"} ${settingOf(first)}, ${subject} reached ` +
    `${/^(a|A|F)/.test(title) ? "an" : "a"} ${title} of ${scoreIn(first)} ${taskOf(pooled, metric)}` +
    `${againstRunnerUp(first.results, metric)}${elsewhere && `; it reached ${elsewhere}`}.`
  );
}

function settingOf({ name, results }: NamedSet): string {
  const [{ pooled, folds }] = results.variants;
  const many = (count: number, noun: string): string =>
    `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const source =
    pooled.grouping === "unknown"
      ? " of unknown patients"
      : pooled.groups < pooled.samples
        ? ` from ${many(pooled.groups, "group")}`
        : "";
  const size = many(pooled.samples, unitOf(results)) + source;
  return {
    folds: `${folds.length}-fold cross-validation on ${size}`,
    validation: `a validation set of ${size}`,
    test: `a held-out test set of ${size}`,
    external: `an external set of ${size}`,
  }[name];
}

function taskOf({ classes, operatingPoint }: Assessment, metric: MetricName): string {
  const positive = operatingPoint?.positive;
  if (classes.length === 2) {
    const [found, other] = positive === classes[1] ? [...classes].reverse() : classes;
    return `for “${found}” against “${other}”`;
  }
  return positive !== undefined && CLASS_METRICS.some((name) => name === metric)
    ? `for “${positive}” against ${classes.length - 1} other classes`
    : `across ${classes.length} classes`;
}

/** The nearest rival is the comparison that flatters least. */
function againstRunnerUp(results: StudyResults, metric: MetricName): string {
  const [best, second] = results.ranking;
  const rival = results.variants.find(({ name }) => name === second);
  const comparison = results.comparisons.find(({ variant, baseline }) =>
    [best, second].every((name) => name === variant || name === baseline),
  );
  if (!rival || !comparison) return "";
  const { value, interval } = headlineOf(comparison[comparedLevels(results)[0]], metric, rival.pooled);
  if (value === null) return "";
  const isTurned = comparison.variant !== best;
  const range = interval && intervalText(metric, isTurned ? [-interval[1], -interval[0]] : interval);
  return (
    `, compared with ${scoreText(metric, primaryResult(rival, metric).value)} for “${second}” ` +
    `(difference ${differenceText(metric, isTurned ? -value : value)}${range ? `, 95% CI ${range}` : ""})`
  );
}
