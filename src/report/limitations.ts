// What should temper a result, the gravest first.
import { counted } from "../phrases.js";
import { headlineOf } from "../study/results.js";
import type { Findings } from "./findings.js";
import { flatMapCautions } from "./flat-maps.js";
import { headline } from "./headline.js";
import { leadOf } from "./result-sentence.js";
import { setsOf, type NamedSet } from "./scored-sets.js";
import { comparedLevels, headlineTitle } from "./verdicts.js";
import { listed, scoreText } from "./wording.js";

const FEW_GROUPS = 30;

/** Those of the variant that the report leads with. `setCautions` has the other variants' too. */
export function limitations(findings: Findings): string[] {
  const sets = setsOf(findings);
  const general = [...(findings.cautions ?? []), ...flatMapCautions(findings)];
  if (sets.length === 0) return [...general, ...findings.warnings];
  const { at } = leadOf(sets[0].results);
  const ofEach = (say: (set: NamedSet) => string[]): string[] =>
    sets.flatMap((set) => say(set).map((text) => (sets.length > 1 ? `${set.title}: ${text}` : text)));
  return [
    ...ofEach(({ leaks }) => leaks),
    ...general,
    ...(sets[0].name === "validation" ? flattery(findings) : []),
    ...ofEach((set) => [...nearChance(set, at), ...set.results.variants[at].pooled.warnings]),
    ...closeContest(sets[0]),
    ...ofEach(fewGroups),
    ...findings.warnings,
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

export function flattery({ variants: [{ recipe, runs }] }: Findings): string[] {
  const chosen = listed([
    recipe.validation > 0 && "the epoch",
    runs[0].decision?.validation && "the operating point",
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
  const { title, interval } = headline(variants[at], "auc");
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
