// What a reader should know before the tables: what was scored, how it came out, and what to beware of.
import { distinct } from "../collections.js";
import type { Assessment, Estimates } from "../evaluate/assessment.js";
import { METRIC_TITLES, type MetricName } from "../evaluate/scores.js";
import { counted } from "../phrases.js";
import { headlineOf, type StudyResults, type VariantResults } from "../study/results.js";
import { objectiveOf } from "../train/objectives/index.js";
import type { Findings } from "./findings.js";
import { flatMapCautions } from "./flat-maps.js";
import { html, type Content } from "./html.js";
import { decisionSummary } from "./methods-decision.js";
import { sizeOf } from "./score-tables.js";
import { setsOf, type NamedSet } from "./scored-sets.js";
import {
  comparedMetrics,
  describeSeeds,
  groupsDiffer,
  hasFolds,
  headlineTitle,
  verdicts,
} from "./verdicts.js";
import { listed, percent, scoreText, withInterval } from "./wording.js";

const FEW_GROUPS = 30;

export function summary(findings: Findings): Content {
  const sets = setsOf(findings);
  const opening =
    sets.length === 0
      ? [
          "Nothing is scored, since this run held no groups out. Make its report with other labelled data to score it on.",
        ]
      : [
          primaryMetric(sets[0].results),
          sets[0].results.seeds && describeSeeds(sets[0].results.seeds),
          positiveClass(sets[0].results),
          decisionSummary(findings),
          aboutVariants(findings),
        ];
  return [
    html`<p>${opening.filter(Boolean).join(" ")}</p>`,
    cautionBox([...(findings.cautions ?? []), ...findings.warnings, ...flatMapCautions(findings)]),
    sets.map(
      (set) =>
        html`<h3>${set.title}</h3>
          <p>${whatWasScored(set, findings)}</p>
          ${bullets(headlines(set.results))} ${cautionBox(cautions(set))}`,
    ),
  ];
}

export function primaryMetric(results: StudyResults): string {
  const title = headlineTitle(results.primary, results.variants[0].pooled);
  return `The primary metric is ${title}, by image${hasFolds(results) ? ", as the mean within folds" : ""}.`;
}

function positiveClass({ variants: [{ pooled }] }: StudyResults): string | undefined {
  return pooled.operatingPoint && `The positive class is “${pooled.operatingPoint.positive}”.`;
}

export function whatWasScored({ name, results, leaks }: NamedSet, findings: Findings): string {
  const { basis, variants, external } = findings;
  const size = sizeOf(results);
  const clean = leaks.length === 0;
  const together = basis.kind === "folds" ? ", by the mean of the folds' models" : "";
  switch (name) {
    case "folds":
      return (
        `Scored by ${results.variants[0].folds.length}-fold cross-validation on ${size}. Each image was predicted once${results.seeds ? " for each seed" : ""}` +
        (clean ? ", by a model that saw none of its group." : ".")
      );
    case "test":
      return (
        `Scored on the held-out test groups${together}: ${size}` +
        (clean ? ", used neither to train nor to choose the epoch." : ".")
      );
    case "validation": {
      const chosen = listed([
        variants[0].recipe.validation > 0 && "the epoch",
        variants[0].runs[0].decision?.validation && "the operating point",
      ]);
      return `Scored on the validation groups: ${size}.${chosen && ` They chose ${chosen}, so these scores are likely to flatter the model.`}`;
    }
    case "external": {
      const paths = listed(basis.kind === "other" ? basis.paths : external!.paths);
      return (
        `Scored on other data${paths && `, ${paths}`}${together}: ${size}. ` +
        "It is independent only if none of its patients were in the model's own data."
      );
    }
  }
}

/** Says what the names of the alignments stand for, alone or as a part of a variant's name. */
function aboutVariants({ variants }: Findings): string | undefined {
  const known = variants
    .filter(({ name, recipe }) => name.split("+").includes(recipe.alignment))
    .map(({ recipe }) => `“${recipe.alignment}” ${objectiveOf(recipe).summary}`);
  return variants.length > 1 && known.length > 0 ? `In training, ${listed(distinct(known))}.` : undefined;
}

function bullets(lines: Content[]): Content {
  return html`<ul>
    ${lines.map((line) => html`<li>${line}</li>`)}
  </ul>`;
}

function headlines(results: StudyResults): Content[] {
  const { variants } = results;
  const baseline = scoreText("accuracy", variants[0].pooled.majorityBaseline);
  return [
    ...variants.flatMap((variant): Content[] => {
      const lines = scoreLines(variant, results);
      return variants.length > 1 ? [html`${variant.name}: ${bullets(lines)}`] : lines;
    }),
    `Always answering with the commonest class would give an accuracy of ${baseline}.`,
    ...verdicts(results),
  ];
}

function scoreLines({ pooled, withinFolds }: VariantResults, results: StudyResults): string[] {
  const { primary } = results;
  const shown = new Set<MetricName>(
    comparedMetrics(results).filter((metric) => metric !== "balancedAccuracy"),
  );
  if (pooled.operatingPoint) shown.add("sensitivity").add("specificity");
  const metrics = [...new Set([primary, ...shown])];
  const scoresOf = (level: Estimates): string =>
    listed(
      metrics.map((metric) =>
        estimateText(metric, pooled, {
          value: headlineOf(level, metric, pooled),
          interval: headlineOf(level.intervals, metric, pooled),
        }),
      ),
    );
  const { abstention } = pooled;
  const pooling = hasFolds(results) ? "with all folds pooled, " : "";
  return [
    hasFolds(results) &&
      `Within folds, ${estimateText(primary, pooled, headlineOf(withinFolds, primary, pooled))}.`,
    `By image, ${pooling}${scoresOf(pooled)}.`,
    groupsDiffer(results) && `By group, ${pooling}${scoresOf(pooled.byGroup)}.`,
    abstention !== undefined &&
      `The model was sure of ${percent(abstention.coverage)} of the images, with an accuracy on those of ` +
        `${withInterval("accuracy", scoreText("accuracy", abstention.accuracy), abstention.intervals.accuracy)}.`,
  ].filter((line) => line !== false);
}

function estimateText(
  metric: MetricName,
  assessment: Assessment,
  { value, interval }: VariantResults["withinFolds"][MetricName],
): string {
  // The summary names the positive class once, at its start.
  const title = assessment.operatingPoint ? METRIC_TITLES[metric] : headlineTitle(metric, assessment);
  return `${title} ${withInterval(metric, scoreText(metric, value), interval)}`;
}

export function cautions({ results: { variants }, leaks }: NamedSet): string[] {
  const { groups } = variants[0].pooled;
  const few = `With only ${counted(groups, "group")} scored, these results are uncertain: go by the intervals.`;
  return [
    ...leaks,
    ...variants.flatMap(({ name, pooled }) =>
      pooled.warnings.map((warning) => (variants.length > 1 ? `${name}: ${warning}` : warning)),
    ),
    ...(groups < FEW_GROUPS ? [few] : []),
  ];
}

function cautionBox(notes: string[]): Content {
  return notes.length > 0 && html`<div class="caution">${notes.map((note) => html`<p>${note}</p>`)}</div>`;
}
