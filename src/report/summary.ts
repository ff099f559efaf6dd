// For each set of samples: what was scored, how every variant came out, and what to beware of.
import { distinct } from "../collections.js";
import type { MetricName } from "../evaluate/scores.js";
import type { StudyResults, VariantResults } from "../study/results.js";
import { objectiveOf } from "../train/objectives/index.js";
import type { Findings } from "./findings.js";
import { headline, type Result } from "./headline.js";
import { html, table, type Content } from "./html.js";
import { flattery, setCautions } from "./limitations.js";
import { decisionSummary } from "./methods-decision.js";
import { estimate, INTERVALS, sizeOf } from "./score-tables.js";
import { setsOf, type NamedSet } from "./scored-sets.js";
import { variantTitle } from "./titles.js";
import {
  comparedLevels,
  comparedMetrics,
  describeSeeds,
  hasFolds,
  headlineTitle,
  leadsWithinFolds,
  levelTitle,
  unitOf,
  verdicts,
  type ComparedLevel,
} from "./verdicts.js";
import { capitalised, listed, percent, scoreText, withInterval } from "./wording.js";

export function summary(findings: Findings): Content {
  const sets = setsOf(findings);
  if (sets.length === 0) return false;
  const opening = [
    primaryMetric(sets[0].results),
    sets[0].results.seeds && describeSeeds(sets[0].results.seeds),
    positiveClass(sets[0].results),
    findings.merged,
    decisionSummary(findings),
    aboutVariants(findings),
    INTERVALS,
  ];
  return [
    html`<p>${opening.filter(Boolean).join(" ")}</p>`,
    sets.map(
      (set) =>
        html`<h3>${set.title}</h3>
          <p>${whatWasScored(set, findings)}</p>
          ${overview(set.results)}
          <ul>
            ${remarks(set.results).map((line) => html`<li>${line}</li>`)}
          </ul>
          ${set.results.variants.length > 1 && cautionBox(setCautions(set))}`,
    ),
  ];
}

export function primaryMetric(results: StudyResults): string {
  const title = headlineTitle(results.primary, results.variants[0].pooled);
  return `The primary metric is ${title}, by ${unitOf(results)}${leadsWithinFolds(results) ? ", as the mean within folds" : ""}.`;
}

function positiveClass({ variants: [{ pooled }] }: StudyResults): string | undefined {
  return pooled.operatingPoint && `The positive class is “${pooled.operatingPoint.positive}”.`;
}

export function whatWasScored({ name, results, leaks }: NamedSet, findings: Findings): string {
  const { basis, external } = findings;
  const size = sizeOf(results);
  const clean = leaks.length === 0;
  const together = basis.kind === "folds" ? ", by the mean of the folds' models" : "";
  switch (name) {
    case "folds":
      return (
        `Scored by ${results.variants[0].folds.length}-fold cross-validation on ${size}. Each ${unitOf(results)} was predicted once${results.seeds ? " for each seed" : ""}` +
        (clean ? ", by a model that saw none of its group." : ".")
      );
    case "test":
      return (
        `Scored on the held-out test groups${together}: ${size}` +
        (clean ? ", used neither to train nor to choose the epoch." : ".")
      );
    case "validation":
      return [`Scored on the validation groups: ${size}.`, ...flattery(findings)].join(" ");
    case "external": {
      const paths = listed(basis.kind === "other" ? basis.paths : external!.paths);
      return `Scored on other data${paths && `, ${paths}`}${together}: ${size}.`;
    }
  }
}

/** Says what the names of the objectives stand for, alone or as a part of a variant's name. */
function aboutVariants({ variants }: Findings): string | undefined {
  const known = variants.flatMap(({ name, recipe }) => {
    const title = variantTitle(recipe.alignment);
    return name.split("+").includes(title) ? `“${title}” ${objectiveOf(recipe).summary}` : [];
  });
  return variants.length > 1 && known.length > 0 ? `In training, ${listed(distinct(known))}.` : undefined;
}

/** A row for each variant and each way of counting. */
function overview(results: StudyResults): Content {
  const { variants } = results;
  const several = variants.length > 1;
  const metrics: MetricName[] = comparedMetrics(results);
  const rows = comparedLevels(results).flatMap((level) =>
    variants.map((variant) => [
      capitalised(levelTitle(level, results)) +
        (hasFolds(results) && level !== "withinFolds" ? ", folds pooled" : ""),
      ...(several ? [variant.name] : []),
      ...metrics.map((metric) => {
        const { value, interval } = headline(atLevel(variant, level), metric);
        return estimate(metric, value, interval);
      }),
    ]),
  );
  const titles = metrics.map((metric) => capitalised(headlineTitle(metric, variants[0].pooled)));
  return table(["Counted", ...(several ? ["Variant"] : []), ...titles], rows, several ? 2 : 1);
}

function atLevel(variant: VariantResults, level: ComparedLevel): Result {
  const { pooled } = variant;
  if (level === "withinFolds") return variant;
  return { pooled: level === "byGroup" ? { ...pooled, ...pooled.byGroup } : pooled };
}

function remarks(results: StudyResults): string[] {
  const { variants } = results;
  const baseline = scoreText("accuracy", variants[0].pooled.majorityBaseline);
  return [
    `Always answering with the commonest class would give an accuracy of ${baseline}.`,
    ...variants.flatMap(({ name, pooled: { abstention } }) =>
      abstention
        ? `${variants.length > 1 ? `“${name}”` : "The model"} was sure of ${percent(abstention.coverage)} of the ${unitOf(results)}s, with an accuracy on those of ` +
          `${withInterval("accuracy", scoreText("accuracy", abstention.accuracy), abstention.intervals.accuracy)}.`
        : [],
    ),
    ...verdicts(results),
  ];
}

function cautionBox(notes: string[]): Content {
  return notes.length > 0 && html`<div class="caution">${notes.map((note) => html`<p>${note}</p>`)}</div>`;
}
