// The methods, from the records that the runs left.
import { distinct, groupBy } from "../collections.js";
import { counted, countedInGroups } from "../phrases.js";
import { CALIBRATION_BINS } from "../evaluate/curves.js";
import type { Recipe } from "../train/recipe.js";
import type { Findings, Scored, Variant } from "./findings.js";
import { table, type Markup } from "./html.js";
import { CURVE_METHODS } from "./learning-curve-wording.js";
import { decisionMethods } from "./methods-decision.js";
import { TRAINING_CLAUSES, type Clause } from "./methods-training.js";
import { setsOf } from "./scored-sets.js";
import { sizeOf as scoredSize } from "./score-tables.js";
import { primaryMetric } from "./summary.js";
import { capitalised, listed, percent } from "./wording.js";

/** Paragraphs on the data, the training and the statistics. */
export function methods(findings: Findings): string[] {
  const paragraphs = [
    [...design(findings), externalTest(findings), labelMethods(findings)],
    ...training(findings.variants),
    statistics(findings),
  ];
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

function design({ basis, samples, variants, scored }: Findings): string[] {
  const sizeOf = (part: typeof samples): string => countedInGroups(part, "image");
  const pairs = samples.filter(({ paired }) => paired).length;
  const classes = distinct(samples.map(({ label }) => label)).length;
  const lone = distinct(samples.map(({ group }) => group)).length === samples.length;
  const data =
    `${sizeOf(samples)}${lone ? " of one image" : ""} and ${classes === 1 ? "1 class" : `${classes} classes`}` +
    (pairs > 0
      ? `, with a paired image of a second modality for ${pairs === samples.length ? "every image" : `${pairs} of the images`}`
      : "");

  if (basis.kind === "other") return [`The trained model was scored on other data, which held ${data}.`];
  if (basis.kind === "folds") {
    const { seeds } = variants[0];
    return [
      `The data held ${data}.`,
      scored?.test
        ? `Of these, ${scoredSize(scored.test.results)} were held out, and scored once at the end by the mean probabilities of the folds' models.`
        : "",
      `${scored?.test ? "The rest" : "It"} was split into ${basis.folds} folds, stratified by class, with all images of a group in one fold.`,
      "Each fold was scored once, by a model trained on the others.",
      variants.length > 1 ? `The ${variants.length} variants had the same folds.` : "",
      seeds
        ? `All training was repeated with ${seeds.length} seeds on the same folds. A seed drew the new weights, the validation groups, the order of the images and their augmentation.`
        : "",
      validationShares(variants),
      scored?.learningCurves ? CURVE_METHODS : "",
    ];
  }
  const uses = { train: "training", validation: "validation", test: "the test" };
  const parts = (["train", "validation", "test"] as const).filter((part) => basis.splits[part].length > 0);
  const given = parts.filter(
    (part) => part !== "train" && basis.splits[part].some(({ split }) => split === part),
  );
  const drawn = parts.filter((part) => part !== "train" && !given.includes(part));
  return [
    `The data held ${data}.`,
    `Of these, ${listed(parts.map((part) => `${sizeOf(basis.splits[part])} served for ${uses[part]}`))}.`,
    given.length > 0 ? `The data's own split gave the ${listed(given)} images.` : "",
    drawn.length > 0 ? `The ${listed(drawn)} images were drawn in whole groups, stratified by class.` : "",
  ];
}

function externalTest({ basis, external }: Findings): string | undefined {
  const scorer = basis.kind === "folds" ? "the mean probabilities of the folds' models" : "the trained model";
  return (
    external &&
    `A further ${countedInGroups(external.samples, "image")} served as an external test, and were scored by ${scorer}.`
  );
}

function validationShares(variants: Variant[]): string {
  const shares = [...groupBy(variants, ({ recipe }) => recipe.validation)];
  if (shares.every(([share]) => share === 0)) return "";
  if (shares.length === 1)
    return `About ${percent(shares[0][0])} of each model's training images were held out, in whole groups, for validation.`;
  const each = shares.map(
    ([share, some]) =>
      `${share > 0 ? `about ${percent(share)}` : "none"} in ${listed(some.map(({ name }) => `“${name}”`))}`,
  );
  return `Of each model's training images, some were held out in whole groups for validation: ${each.join("; ")}.`;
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

export function labelMethods({ mapLabel = {} }: Findings): string | undefined {
  const changes = [...groupBy(Object.keys(mapLabel), (from) => mapLabel[from])].map(
    ([to, labels]) =>
      `${listed(labels.map((label) => `“${label}”`))} ${to ? `counted as “${to}”` : "left out"}`,
  );
  return changes.length > 0 ? `Labels were mapped, with ${changes.join("; ")}.` : undefined;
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
  if (readings.length === 0) return [];
  return [
    "Readers and clinical scores were compared with the models on the cases that they had answered, by group where each group had one answer.",
    ...readings,
    "Their differences were paired, with MOVER intervals. Agreement was Cohen's unweighted kappa, with Student's interval from the same jackknife.",
  ];
}
