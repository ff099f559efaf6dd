// What a reader should know before the tables: what was scored, how it came out, and what to beware of.
import { distinct } from "../collections.js";
import { counted, quoted } from "../phrases.js";
import type { Estimates } from "../evaluate/assessment.js";
import type { Difference } from "../evaluate/intervals.js";
import type { Comparison, StudyResults } from "../study/results.js";
import { objectiveOf } from "../train/objectives/index.js";
import type { Findings } from "./findings.js";
import { table, type Markup } from "./html.js";
import { COMPARED, groupsDiffer, sizeOf } from "./score-tables.js";
import { differenceText, intervalText, listed, scoreText } from "./wording.js";

/** Below this, a percentile bootstrap's intervals are known to be too narrow. */
const FEW_GROUPS = 30;

export function whatWasScored({ basis, scored, variants }: Findings): string {
  if (!scored || basis.kind === "nothing") {
    return "Nothing is scored, since this run held no groups out. Give lumengrad report other labelled data to score it on.";
  }
  const size = sizeOf(scored.results);
  switch (basis.kind) {
    case "folds":
      return (
        `Scored by ${basis.folds}-fold cross-validation on ${size}. Each image was predicted once, by a model that saw none of its group.` +
        (scored.test ? ` Another ${sizeOf(scored.test)} were kept back, and are scored under Test.` : "")
      );
    case "test":
      return `Scored on the held-out test groups: ${size}, used neither to train nor to choose the epoch.`;
    case "validation":
      return (
        `Scored on the validation groups: ${size}.` +
        (variants[0].recipe.validation > 0
          ? " They chose the epoch, so these scores are likely to flatter the model."
          : "")
      );
    case "other":
      return `Scored on other data, ${listed(basis.paths)}: ${size}. It is independent only if none of its patients were in the run's data.`;
  }
}

/** Says what the names of the alignments stand for. */
export function aboutVariants({ variants }: Findings): string | undefined {
  const known = variants.filter(({ name, recipe }) => name === recipe.alignment);
  if (variants.length < 2 || known.length === 0) return undefined;
  return `In training, ${listed(known.map(({ name, recipe }) => `“${name}” ${objectiveOf(recipe).summary}`))}.`;
}

export function headlines(results: StudyResults): string[] {
  const { variants, comparisons } = results;
  const scores = variants.map(({ name, pooled }) => {
    const [accuracy, auc] = (["accuracy", "auc"] as const).map((metric) => {
      const interval = pooled.intervals[metric];
      return (
        scoreText(metric, pooled[metric]) + (interval ? ` (95% CI ${intervalText(metric, interval)})` : "")
      );
    });
    return `${variants.length > 1 ? `${name}: accuracy` : "Accuracy"} ${accuracy}, AUC ${auc}.`;
  });
  const baseline = scoreText("accuracy", variants[0].pooled.majorityBaseline);
  return [
    ...scores,
    `Always answering with the commonest class would give an accuracy of ${baseline}.`,
    ...verdicts(comparisons),
    ...otherSeparations(results),
  ];
}

function verdicts(comparisons: Comparison[]): string[] {
  if (comparisons.length > 1 && comparisons.every(({ byImage }) => !byImage.accuracy.separated))
    return ["The data cannot separate any two variants in accuracy by image."];
  return comparisons.map(({ variant, baseline, byImage: { accuracy } }) => {
    if (!accuracy.separated)
      return `The data cannot separate ${variant} from ${baseline} in accuracy by image: ${gap(accuracy)}.`;
    return `${variant} was ${accuracy.value! > 0 ? "more" : "less"} accurate than ${baseline} by image: ${gap(accuracy)}.`;
  });
}

/** So that the summary does not seem to contradict the tables of differences. */
function otherSeparations(results: StudyResults): string[] {
  const others = results.comparisons.flatMap(({ byImage, byGroup }) => [
    ...COMPARED.filter((metric) => metric !== "accuracy").map((metric) => byImage[metric]),
    ...(groupsDiffer(results) ? COMPARED.map((metric) => byGroup[metric]) : []),
  ]);
  const count = others.filter(({ separated }) => separated).length;
  if (count === 0) return [];
  return [
    `Of the ${others.length} other differences under Comparison, the interval leaves out zero for ${count}.`,
  ];
}

function gap({ value, interval }: Difference): string {
  return (
    differenceText("accuracy", value) + (interval ? ` (95% CI ${intervalText("accuracy", interval)})` : "")
  );
}

export function cautions({ warnings, scored }: Findings): string[] {
  const variants = scored?.results.variants ?? [];
  const groups = variants[0]?.pooled.groups ?? Infinity;
  const few = `With only ${counted(groups, "group")} scored, the intervals are rough and likely too narrow.`;
  const constant = variants.flatMap(({ name, pooled }) => {
    const only = onlyAnswer(pooled);
    return only === undefined ? [] : `${name} predicted ${quoted(only)} for every image.`;
  });
  return [...warnings, ...(groups < FEW_GROUPS ? [few] : []), ...constant];
}

function onlyAnswer({ classes, confusion }: Estimates): string | undefined {
  const given = classes.filter((_, predicted) => confusion.some((row) => row[predicted] > 0));
  return given.length === 1 ? given[0] : undefined;
}

export function dataTable({ samples, basis }: Findings): Markup {
  const parts =
    "splits" in basis ? (["train", "validation", "test"] as const).map((part) => basis.splits[part]) : [];
  const row = (name: string, label?: string): (string | number)[] => {
    const [all, ...split] = [samples, ...parts].map((part) =>
      part.filter((sample) => label === undefined || sample.label === label),
    );
    const groups = distinct(all.map(({ group }) => group));
    return [name, all.length, groups.length, ...split.map(({ length }) => length)];
  };
  const labels = distinct(samples.map(({ label }) => label)).sort();
  return table(
    ["Class", "Images", "Groups", ...(parts.length > 0 ? ["Training", "Validation", "Test"] : [])],
    [...labels.map((label) => row(label, label)), row("All classes")],
  );
}
