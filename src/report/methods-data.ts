// The Methods' paragraph on the data: what it held, what a group was, and how it was split.
import { distinct, groupBy } from "../collections.js";
import type { Sample } from "../data/dataset.js";
import { groupingOf, inferredFrom, isRunGroup } from "../data/groups/grouping.js";
import { groupCount, sum } from "../evaluate/cases.js";
import { countedInGroups } from "../phrases.js";
import type { Findings, Variant } from "./findings.js";
import { curveMethods } from "./learning-curve-wording.js";
import { sizeOf as scoredSize } from "./score-tables.js";
import { trainedVariants, unitOfSamples } from "./titles.js";
import { listed, percent } from "./wording.js";

export function dataMethods(findings: Findings): (string | false | undefined)[] {
  const { basis, samples, external } = findings;
  const scorer = basis.kind === "folds" ? "the mean probabilities of the folds' models" : "the trained model";
  return [
    basis.kind === "other"
      ? `The trained model was scored on other data, which held ${contentsOf(samples)}.`
      : `The data held ${contentsOf(samples)}.`,
    ...splitMethods(findings),
    groupMethods(samples),
    external &&
      `A further ${sizeOf(external.samples)} served as an external test, and were scored by ${scorer}.`,
    labelMethods(findings),
    findings.merged && `Training kept the classes apart. ${findings.merged}`,
  ];
}

export function sizeOf(samples: Sample[]): string {
  return countedInGroups(samples, unitOfSamples(samples));
}

function contentsOf(samples: Sample[]): string {
  const pairs = samples.filter(({ paired }) => paired).length;
  const classes = distinct(samples.map(({ label }) => label)).length;
  const items = sum(samples.map(({ items = [] }) => items.length));
  return [
    sizeOf(samples),
    groupCount(samples) === samples.length && ` of one ${unitOfSamples(samples)}`,
    ` and ${classes === 1 ? "1 class" : `${classes} classes`}`,
    items > 0 && `, with ${items} cells, frames or tiles in all`,
    pairs > 0 &&
      `, with a paired image of a second modality for ${pairs === samples.length ? "every image" : `${pairs} of the images`}`,
  ]
    .filter(Boolean)
    .join("");
}

/** Nothing where the user named the groups. */
export function groupMethods(samples: Sample[]): string | undefined {
  const grouping = groupingOf(samples);
  if (grouping === "named") return undefined;
  if (grouping === "inferred") return `The groups were inferred from ${listed(inferredFrom(samples))}.`;
  const stand = samples.some(({ group }) => isRunGroup(group))
    ? "a run of files with neighbouring names"
    : "one file, with any copies of it";
  return `Patients were not known, so a group was ${stand}, and one patient's images may lie on both sides of a split.`;
}

function splitMethods(findings: Findings): (string | false | undefined)[] {
  const { basis, samples, scored } = findings;
  const [variants, units] = [trainedVariants(findings), `${unitOfSamples(samples)}s`];
  if (basis.kind === "other") return [];
  if (basis.kind === "folds") {
    const { seeds } = variants[0];
    return [
      scored?.test &&
        `Of these, ${scoredSize(scored.test.results)} were held out, and scored once at the end by the mean probabilities of the folds' models.`,
      `${scored?.test ? "The rest" : "The data"} was split into ${basis.folds} folds, stratified by class, with all ${units} of a group in one fold.`,
      "Each fold was scored once, by a model trained on the others.",
      variants.length > 1 && `The ${variants.length} variants had the same folds.`,
      seeds &&
        `All training was repeated with ${seeds.length} seeds on the same folds. A seed drew the new weights, the validation groups, the order of the ${units} and any augmentation.`,
      validationShares(variants, units),
      scored?.learningCurves && curveMethods(units === "cases"),
    ];
  }
  const uses = { train: "training", validation: "validation", test: "the test" };
  const parts = (["train", "validation", "test"] as const).filter((part) => basis.splits[part].length > 0);
  // The splits mark every sample, so only the data as it was read can tell which parts it brought itself.
  const given = parts.filter((part) => part !== "train" && samples.some(({ split }) => split === part));
  const drawn = parts.filter((part) => part !== "train" && !given.includes(part));
  return [
    `Of these, ${listed(parts.map((part) => `${sizeOf(basis.splits[part])} served for ${uses[part]}`))}.`,
    given.length > 0 && `The data's own split gave the ${listed(given)} ${units}.`,
    drawn.length > 0 && `The ${listed(drawn)} ${units} were drawn in whole groups, stratified by class.`,
  ];
}

function validationShares(variants: Variant[], units: string): string | undefined {
  const shares = [...groupBy(variants, ({ recipe }) => recipe.validation)];
  if (shares.every(([share]) => share === 0)) return undefined;
  if (shares.length === 1)
    return `About ${percent(shares[0][0])} of each model's training ${units} were held out, in whole groups, for validation.`;
  const each = shares.map(
    ([share, some]) =>
      `${share > 0 ? `about ${percent(share)}` : "none"} in ${listed(some.map(({ name }) => `“${name}”`))}`,
  );
  return `Of each model's training ${units}, some were held out in whole groups for validation: ${each.join("; ")}.`;
}

export function labelMethods({ mapLabel = {} }: Findings): string | undefined {
  const changes = [...groupBy(Object.keys(mapLabel), (from) => mapLabel[from])].map(
    ([to, labels]) =>
      `${listed(labels.map((label) => `“${label}”`))} ${to ? `counted as “${to}”` : "left out"}`,
  );
  return changes.length > 0 ? `Labels were mapped, with ${changes.join("; ")}.` : undefined;
}
