// What a report opens with: the result in a sentence, its figures, one picture, and what should temper it.
import { METRIC_TITLES, type MetricName } from "../evaluate/scores.js";
import type { Exhibits } from "./exhibits.js";
import type { Findings } from "./findings.js";
import { primaryResult, type Headline } from "./headline.js";
import { html, type Content, type Markup } from "./html.js";
import { limitations } from "./limitations.js";
import { leadOf, resultSentence, type Lead } from "./result-sentence.js";
import { confusionFigure, leadingRocFigure } from "./score-figures.js";
import { setsOf, sideBySide, type NamedSet } from "./scored-sets.js";
import { hasFolds, unitOf } from "./verdicts.js";
import { capitalised, intervalText, isPercentage, scoreText } from "./wording.js";

const NOTHING_SCORED =
  "Nothing is scored, since this run held no groups out. Make its report with other labelled data to score it on.";
/** Any more fold away, so that the gravest are read. */
const MOST_LIMITATIONS = 4;

export function firstScreen(findings: Findings, show: Exhibits): Markup {
  const sets = setsOf(findings);
  if (sets.length === 0)
    return html`<p class="sentence">${NOTHING_SCORED}</p>
      ${tempering(findings)}`;
  const lead = leadOf(sets[0].results);
  return html`<p class="sentence">${resultSentence(sets)}</p>
    <div class="lead">
      <div class="figures">${keyFigures(sets, lead)}</div>
      ${picture(sets, lead, show)} ${tempering(findings)}
    </div>`;
}

/** The primary figure, and beside it either the same on the other sets or the rates that a clinician asks for next. */
function keyFigures(sets: NamedSet[], { at, metric }: Lead): Content {
  const nameOf = (title: string, { withinFolds }: Headline): string =>
    `${capitalised(title)}${withinFolds ? ", within folds" : ""}`;
  const [primary, ...others] = sets.map(({ title, results }) => {
    const score = primaryResult(results.variants[at], metric);
    return keyFigure(`${sets.length > 1 ? `${title}: ` : ""}${nameOf(score.title, score)}`, score);
  });
  const variant = sets[0].results.variants[at];
  const rates: MetricName[] = variant.pooled.operatingPoint
    ? ["sensitivity", "specificity", "accuracy"]
    : ["accuracy", "balancedAccuracy"];
  const beside = rates
    .filter((rate) => rate !== metric)
    .map((rate) => {
      const score = primaryResult(variant, rate);
      return keyFigure(nameOf(METRIC_TITLES[rate], score), score);
    });
  return [html`<div class="primary">${primary}</div>`, others.length > 0 ? others : beside];
}

function keyFigure(title: string, { metric, value, interval }: Headline): Markup {
  const unit = isPercentage(metric) ? "%" : "";
  return html`<div class="key">
    <span>${title}</span> <strong>${scoreText(metric, value)}</strong>
    <small>${interval ? `95% CI ${intervalText(metric, interval)}${unit}` : "no interval"}</small>
  </div>`;
}

/** One ROC curve says it all where one class is sought. Among several classes, the confusion matrix does. */
function picture(sets: NamedSet[], { at }: Lead, show: Exhibits): Markup {
  const [{ results, title }] = sets;
  const { classes, variants } = results;
  const { pooled, curves } = variants[at];
  const over = `${sets.length > 1 ? `${title}, by` : "By"} ${unitOf(results)}${hasFolds(results) ? ", over all folds" : ""}`;
  const sought = pooled.operatingPoint?.positive ?? (classes.length === 2 ? classes[1] : undefined);
  const label = classes.findIndex((name) => name === sought);
  if (label < 0 || curves.roc[label].length === 0) {
    const figure = confusionFigure(
      { ...results, variants: [{ ...variants[at], name: "Confusion matrix" }] },
      250,
    );
    return show.figure("result", figure, `${over}. The diagonal holds the right answers.`);
  }
  const alone = sets.map((set) => ({
    ...set,
    results: { ...set.results, variants: [set.results.variants[at]] },
  }));
  return show.figure(
    "result",
    leadingRocFigure(sets.length > 1 ? sideBySide(alone) : results, label),
    `${sets.length > 1 ? `By ${unitOf(results)}` : over}. A ring marks the answers that the model gave.`,
  );
}

function tempering(findings: Findings): Content {
  const all = limitations(findings);
  const list = (items: string[]): Markup =>
    html`<ul>
      ${items.map((item) => html`<li>${item}</li>`)}
    </ul>`;
  const rest = all.slice(MOST_LIMITATIONS);
  return (
    all.length > 0 &&
    html`<aside class="temper">
      <h2>Before you quote it</h2>
      ${list(all.slice(0, MOST_LIMITATIONS))}
      ${
        rest.length > 0 &&
        html`<details>
          <summary>${rest.length} more</summary>
          ${list(rest)}
        </details>`
      }
    </aside>`
  );
}
