// What a study's comparisons come to, in the same words for the report and the terminal.
import { distinct } from "../collections.js";
import { CLASS_METRICS, METRIC_TITLES, type MetricName } from "../evaluate/scores.js";
import { headlineOf, type Comparison, type StudyResults, type VariantResults } from "../study/results.js";
import { ROW_TITLES } from "../study/rows.js";
import { titledResults } from "./titles.js";
import { differenceText, listed, scoreText, withInterval } from "./wording.js";

/** Results as a study gives them. Those of its test have no folds, and no ranking. */
export interface Compared extends Pick<StudyResults, "comparisons" | "primary" | "seeds" | "unit"> {
  variants: (Pick<VariantResults, "name" | "pooled"> &
    Partial<Pick<VariantResults, "folds" | "withinFolds">>)[];
  ranking?: string[];
}

/** What decides whose sensitivity is "the sensitivity". */
type Subject = { classes: string[]; operatingPoint?: { positive: string } };

export type ComparedLevel = "withinFolds" | "byImage" | "byGroup";

export const LEVEL_TITLES: Record<ComparedLevel, string> = {
  withinFolds: "within folds",
  byImage: "by image",
  byGroup: "by group",
};

export function unitOf({ unit = "image" }: Pick<Compared, "unit">): string {
  return unit;
}

export function levelTitle(level: ComparedLevel, results: Pick<Compared, "unit">): string {
  return level === "byImage" ? `by ${unitOf(results)}` : LEVEL_TITLES[level];
}

/** The primary metric comes first. The tables for spreadsheets have all metrics. */
export function comparedMetrics({ primary, variants: [{ pooled }] }: Compared): MetricName[] {
  const rates: MetricName[] = pooled.operatingPoint ? ["sensitivity", "specificity"] : ["balancedAccuracy"];
  return distinct([primary, "accuracy", ...rates, "auc"]);
}

/** The one that decides comes first. */
export function comparedLevels(results: Compared): ComparedLevel[] {
  return [
    ...(leadsWithinFolds(results) ? (["withinFolds"] as const) : []),
    "byImage",
    ...(groupsDiffer(results) ? (["byGroup"] as const) : []),
  ];
}

/** Not where some fold lacks a class, and so the primary metric. */
export function leadsWithinFolds(results: Compared): boolean {
  const [{ withinFolds, pooled }] = results.variants;
  return hasFolds(results) && headlineOf(withinFolds!, results.primary, pooled).value !== null;
}

export function hasFolds({ variants }: Compared): boolean {
  return (variants[0].folds?.length ?? 1) > 1;
}

/** Where each group is one image, scores by group would repeat those by image. */
export function groupsDiffer({ variants: [{ pooled }] }: Compared): boolean {
  return pooled.byGroup.samples < pooled.samples;
}

/** The name of what `headlineOf` picks. Two classes have the same AUC. */
export function headlineTitle(metric: MetricName, { classes, operatingPoint }: Subject): string {
  const ofClass = CLASS_METRICS.some((name) => name === metric) && (metric !== "auc" || classes.length > 2);
  if (!ofClass) return METRIC_TITLES[metric];
  return operatingPoint
    ? `${METRIC_TITLES[metric]} for “${operatingPoint.positive}”`
    : `mean ${METRIC_TITLES[metric]}`;
}

export function describeSeeds(seeds: number[]): string {
  return (
    `Each score is the mean over ${seeds.length} seeds, and its interval takes their spread in.` +
    (seeds.length === 2 ? " Two seeds say little of that spread, so a third narrows the intervals much." : "")
  );
}

export function verdicts(given: Compared): string[] {
  const results = titledResults(given);
  return [
    ...ranking(results),
    ...results.comparisons.map((comparison) => verdictOn(comparison, results)),
    ...whatImagesAdd(results).map(({ sentence }) => sentence),
  ];
}

/** For each variant that was given clinical values: whether it does better than those alone. */
export function whatImagesAdd(results: Compared): { adds: boolean; sentence: string }[] {
  const [
    {
      primary,
      variants: [{ pooled }],
    },
    [level],
  ] = [results, comparedLevels(results)];
  return results.comparisons
    .filter(({ variant, baseline }) => baseline === ROW_TITLES.values && variant.endsWith(ROW_TITLES.both))
    .map((comparison) => {
      const { value, interval, separated } = headlineOf(comparison[level], primary, pooled);
      const adds = separated && value! > 0;
      const which = comparison.variant.slice(0, -ROW_TITLES.both.length).replace(/^(.+): $/, " ($1)");
      const finding = adds
        ? `The images${which} add`
        : `These data do not show that the images${which} add anything`;
      const gap = withInterval(primary, differenceText(primary, value), interval);
      return {
        adds,
        sentence: `${finding} to the clinical values: with them, ${headlineTitle(primary, pooled)} changes by ${gap}.`,
      };
    });
}

function ranking(results: Compared): string[] {
  const { variants, primary } = results;
  if (variants.length < 2 || !results.ranking || !leadsWithinFolds(results)) return [];
  const ranked = results.ranking.map((name) => {
    const { withinFolds, pooled } = variants.find((variant) => variant.name === name)!;
    return `${name} (${scoreText(primary, headlineOf(withinFolds!, primary, pooled).value)})`;
  });
  return [`Ranked by ${headlineTitle(primary, variants[0].pooled)} within folds: ${ranked.join(", ")}.`];
}

/** It names every difference that the tables mark as separated. */
function verdictOn(comparison: Comparison, results: Compared): string {
  const { variant, baseline } = comparison;
  const [{ pooled }] = results.variants;
  const [first, ...others] = comparedLevels(results).map((level) => {
    const all = comparedMetrics(results).map((metric) => {
      const { value, interval, separated } = headlineOf(comparison[level], metric, pooled);
      const title = headlineTitle(metric, pooled);
      const gap = withInterval(metric, differenceText(metric, value), interval);
      return { title, gap, separated, finding: `${value! > 0 ? "higher" : "lower"} ${title}` };
    });
    return {
      where: levelTitle(level, results),
      primary: all[0],
      separated: all.filter(({ separated }) => separated),
    };
  });
  const elsewhere = others
    .filter(({ separated }) => separated.length > 0)
    .map(({ where, separated }) => `${listed(separated.map(({ finding }) => finding))} ${where}`);
  const findings = [
    ...first.separated.map(({ finding, gap }) => `${finding} ${first.where}, ${gap}`),
    ...elsewhere,
  ];
  const undecided = `The data cannot separate ${variant} from ${baseline} in ${first.primary.title} ${first.where}: ${first.primary.gap}.`;
  return [
    !first.primary.separated && undecided,
    findings.length > 0 && `Against ${baseline}, ${variant} has ${findings.join("; ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
