// What should temper a result, the gravest first.
import type { Sample } from "../data/dataset.js";
import { groupingOf, inferredFrom, unknownPatientsCaveat } from "../data/groups/grouping.js";
import { describeShortcut } from "../data/shortcuts/shortcuts.js";
import { counted } from "../phrases.js";
import { headlineOf } from "../study/results.js";
import { choosesEpoch } from "../train/recipe.js";
import type { Findings } from "./findings.js";
import { flatMapCautions } from "./flat-maps.js";
import { primaryResult } from "./headline.js";
import { measureTitle } from "./reader-wording.js";
import { leadOf } from "./result-sentence.js";
import { setsOf, type NamedSet } from "./scored-sets.js";
import { trainedVariants } from "./titles.js";
import { comparedLevels, headlineTitle, whatImagesAdd } from "./verdicts.js";
import { listed, scoreText } from "./wording.js";

const FEW_GROUPS = 30;

/** Those of the variant that the report leads with. `setCautions` has the other variants' too. */
export function limitations(findings: Findings): string[] {
  const sets = setsOf(findings);
  const { samples, cautions = [], shortcuts = [] } = findings;
  const general = [
    ...unknownPatientsCaveat(samples),
    ...shortcuts.map(describeShortcut),
    ...cautions,
    ...flatMapCautions(findings),
  ];
  // The note on unknown patients only adds flags to the caveat above.
  const notes = findings.warnings.filter((note) => !general.some((caution) => note.startsWith(caution)));
  if (sets.length === 0) return [...general, ...notes];
  const { at } = leadOf(sets[0].results);
  const ofEach = (say: (set: NamedSet) => string[]): string[] =>
    sets.flatMap((set) => say(set).map((text) => (sets.length > 1 ? `${set.title}: ${text}` : text)));
  return [
    ...ofEach(({ leaks }) => leaks),
    ...general,
    ...inferredGroups(samples),
    ...(sets[0].name === "validation" ? flattery(findings) : []),
    ...ofEach((set) => [
      ...(set.shift ?? []),
      ...nearChance(set, at),
      ...set.results.variants[at].pooled.warnings,
    ]),
    ...ofEach((set) => betterReaders(set, at)),
    ...ofEach(({ results }) =>
      whatImagesAdd(results).flatMap(({ adds, sentence }) => (adds ? [] : sentence)),
    ),
    ...closeContest(sets[0]),
    ...oneSeed(findings, sets[0]),
    ...ofEach(fewGroups),
    ...notes,
    sets.some(({ name }) => name === "external")
      ? "The external set is independent only if none of its patients were in the model's own data."
      : "No external data was scored. Images from another clinic, scanner or stain often score lower.",
  ];
}

export function setCautions(set: NamedSet): string[] {
  const { variants } = set.results;
  return [
    ...set.leaks,
    ...variants.flatMap(({ name, pooled }) =>
      pooled.warnings.map((warning) => (variants.length > 1 ? `${name}: ${warning}` : warning)),
    ),
    ...fewGroups(set),
  ];
}

export function flattery({ variants }: Findings): string[] {
  const [{ recipe, runs }] = variants;
  // A pooling head makes all its choices within the training cases.
  if (recipe.pool) return [];
  const chosen = listed([
    choosesEpoch(recipe) && "the epoch",
    runs[0].decision?.validation &&
      ((runs[0].decision.threshold ?? runs[0].decision.abstainBelow) === undefined
        ? "the calibration"
        : "the operating point"),
    variants.some(({ inputs }) => inputs) && "the weight of the clinical values",
  ]);
  return chosen
    ? [`The validation groups chose ${chosen}, so these scores are likely to flatter the model.`]
    : [];
}

function fewGroups({ results: { variants } }: NamedSet): string[] {
  const { groups } = variants[0].pooled;
  return groups < FEW_GROUPS
    ? [`With only ${counted(groups, "group")} scored, these results are uncertain: go by the intervals.`]
    : [];
}

function nearChance({ results: { variants } }: NamedSet, at: number): string[] {
  const { title, interval } = primaryResult(variants[at], "auc");
  if (interval && interval[0] <= 0.5)
    return [
      `The interval of the ${title} reaches down to chance, 0.5, so the model may have learnt nothing.`,
    ];
  const { accuracy, majorityBaseline } = variants[at].pooled;
  return accuracy <= majorityBaseline && majorityBaseline < 1
    ? [
        `Always answering with the commonest class would be no less accurate, at ${scoreText("accuracy", majorityBaseline)}.`,
      ]
    : [];
}

/** Picking the best of several on the scores that are then quoted matters only where they are close. */
function closeContest({ results }: NamedSet): string[] {
  const { at, metric } = leadOf(results);
  const { name, pooled } = results.variants[at];
  const [level] = comparedLevels(results);
  const rivals = results.comparisons
    .filter((each) => !headlineOf(each[level], metric, pooled).separated)
    .flatMap(({ variant, baseline }) => (variant === name ? baseline : baseline === name ? variant : []));
  if (rivals.length === 0) return [];
  return [
    `The data cannot separate “${name}” from ${listed(rivals.map((rival) => `“${rival}”`))} in ${headlineTitle(metric, pooled)}. ` +
      "It was picked by this score, which therefore flatters it a little.",
  ];
}

function inferredGroups(samples: Sample[]): string[] {
  if (groupingOf(samples) !== "inferred") return [];
  return [
    `The groups were inferred from ${listed(inferredFrom(samples))}. Check that no patient is in two of them.`,
  ];
}

function betterReaders({ readers }: NamedSet, at: number): string[] {
  return (readers?.tables ?? []).flatMap(({ variants, differences, measures }) => {
    const better = differences
      .filter(
        ({ variant, values: [{ value, separated }] }) =>
          variant === variants[at].name && separated && value! < 0,
      )
      .map(({ reader }) => `“${reader}”`);
    return better.length > 0
      ? `On the same cases, ${listed(better)} had a higher ${measureTitle(measures[0])} than the model.`
      : [];
  });
}

/** It matters only where a difference between trained variants might be claimed. */
function oneSeed(findings: Findings, { results }: NamedSet): string[] {
  const [{ comparisons, variants, primary, seeds }, [level]] = [results, comparedLevels(results)];
  const isClaimed = comparisons.some(
    (each) => headlineOf(each[level], primary, variants[0].pooled).separated,
  );
  return isClaimed && !seeds && trainedVariants(findings).length > 1
    ? ["Each variant was trained with one seed, so the differences leave out the chance of training."]
    : [];
}
