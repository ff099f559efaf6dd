// The methods, from the records that the runs left.
import { distinct } from "../collections.js";
import { counted } from "../phrases.js";
import { CALIBRATION_BINS } from "../evaluate/curves.js";
import type { Recipe } from "../train/recipe.js";
import type { Findings, Scored, Variant } from "./findings.js";
import { table, type Markup } from "./html.js";
import { dataMethods } from "./methods-data.js";
import { decisionMethods } from "./methods-decision.js";
import { TRAINING_CLAUSES, type Clause } from "./methods-training.js";
import { setsOf } from "./scored-sets.js";
import { primaryMetric } from "./summary.js";
import { trainedVariants } from "./titles.js";
import { capitalised, listed } from "./wording.js";

/** Paragraphs on the data, the training and the statistics. */
export function methods(findings: Findings): string[] {
  const paragraphs = [dataMethods(findings), ...training(trainedVariants(findings)), statistics(findings)];
  return paragraphs.map((sentences) => sentences.filter(Boolean).join(" ")).filter(Boolean);
}

export function settingsTable(variants: Variant[]): Markup {
  const fields = distinct(variants.flatMap(({ recipe }) => Object.keys(recipe))) as (keyof Recipe)[];
  const textOf = (value: unknown): string =>
    typeof value === "string" ? value : JSON.stringify(value, null, 1);
  return table(
    ["Setting", ...variants.map(({ name }) => name)],
    fields.map((field) => [field, ...variants.map(({ recipe }) => textOf(recipe[field]))]),
    1 + variants.length,
  );
}

/** A paragraph on what the variants share, and then one on each that differs. */
function training(variants: Variant[]): string[][] {
  const shared = TRAINING_CLAUSES.filter((clause) => distinct(variants.map(clause)).length === 1);
  const own = TRAINING_CLAUSES.filter((clause) => !shared.includes(clause));
  const paragraph = (opening: string, clauses: Clause[], variant: Variant): string[] =>
    clauses
      .flatMap((clause) => clause(variant) ?? [])
      .map((text, at) => `${capitalised(at ? text : opening + text)}.`);
  return [
    [...paragraph(variants.length > 1 ? "in every variant, " : "", shared, variants[0]), machinery(variants)],
    ...variants.map((variant) => paragraph(`in variant “${variant.name}”, `, own, variant)),
  ];
}

function machinery(variants: Variant[]): string {
  const places = variants.flatMap(({ runs }) =>
    runs.map(
      ({ adapter, kernels }) =>
        `${adapter} in ${kernels.precision === "mixed" ? "mixed" : "single"} precision`,
    ),
  );
  return `Training ran with lumengrad, through WebGPU, on ${listed(distinct(places))}.`;
}

function statistics(findings: Findings): string[] {
  const { scored, basis } = findings;
  if (!scored) return [];
  return [
    primaryMetric(scored.results),
    basis.kind === "folds" ? "Other metrics were computed on the predictions of all folds together." : "",
    ...decisionMethods(findings),
    "Sensitivity, specificity, precision, NPV, F1 and ROC AUC took each class against the rest, and were averaged with equal weight unless a class is named.",
    `Calibration error was the expected calibration error over ${CALIBRATION_BINS} bins of equal width.`,
    "The calibration slope and intercept came from logistic regression on a class's log odds, with the slope held at 1 for the intercept.",
    ...statisticsMethods(scored),
    ...readerMethods(findings),
  ];
}

export function statisticsMethods({ results, subgroups }: Scored): string[] {
  return [
    "Variances came from a jackknife over groups.",
    "The 95% intervals of proportions, F1 and AUC are a modification of Korn and Graubard's: Clopper–Pearson intervals at an effective sample size, " +
      "where that size leans towards the number of groups when mistakes are few, and the allowance for whole counts shrinks when a group has several images. " +
      "The other intervals are Student's.",
    ...subgroupMethods(subgroups),
    ...(results.seeds
      ? [
          `Each metric was computed for each of the ${results.seeds.length} seeds, and averaged. Its margins over groups were combined across the seeds by MOVER, ` +
            `and then added in quadrature to Student's margin for the spread over the seeds, with ${counted(results.seeds.length - 1, "degree")} of freedom.`,
        ]
      : []),
    ...(results.comparisons.length > 0
      ? [
          `Differences between variants were paired${results.seeds ? " by group and by seed" : ""}, with MOVER intervals and no adjustment for multiple comparisons.`,
        ]
      : []),
  ];
}

function subgroupMethods([subgroups = []]: Scored["subgroups"]): string[] {
  const columns = distinct(subgroups.map(({ column }) => `“${column}”`));
  if (columns.length === 0) return [];
  return [
    `Subgroups by ${listed(columns)} were each compared with the largest, with MOVER intervals and no adjustment for multiple comparisons.`,
  ];
}

function readerMethods(findings: Findings): string[] {
  const readings = distinct(setsOf(findings).flatMap(({ readers }) => readers?.readings ?? []));
  if (!setsOf(findings).some(({ readers }) => readers)) return [];
  return [
    "Readers and clinical scores were compared with the models on the cases that they had answered, by group where each group had one answer.",
    ...readings,
    "Their differences were paired, with MOVER intervals. Agreement was Cohen's unweighted kappa, with Student's interval from the same jackknife.",
  ];
}
