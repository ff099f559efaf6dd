// The body of the report, section by section.
import { counted } from "../phrases.js";
import { CALIBRATION_BINS } from "../evaluate/curves.js";
import { METRIC_TITLES, type MetricName } from "../evaluate/scores.js";
import type { StudyResults } from "../study/results.js";
import { definitionOf } from "../models/families.js";
import { objectiveOf } from "../train/objectives/index.js";
import { embeddingFigure, perplexityFor } from "./embedding.js";
import type { Exhibits } from "./exhibits.js";
import type { Findings, Scored } from "./findings.js";
import { html, type Content } from "./html.js";
import { lossFigure, lossTermsFigure } from "./loss-figures.js";
import { heatMapRows, heatScale, mistakeList } from "./pictures.js";
import { calibrationFigure, confusionFigure, differencesFigure, rocFigure } from "./score-figures.js";
import {
  classTable,
  differencesTable,
  foldTable,
  groupsDiffer,
  metricsTable,
  sizeOf,
  type Level,
} from "./score-tables.js";

const INTERVALS = "Small print gives 95% intervals, which allow for groups.";
const BY_GROUP = "Each group is one case, with the mean of its images' probabilities.";

export function scoresSection({ basis }: Findings, { results }: Scored, show: Exhibits): Content {
  const folds = (["accuracy", "auc"] as const).map((metric) => foldTable(results, metric));
  const metrics = (level: Level): Content => html`<div class="inline">${metricsTable(results, level)}</div>`;
  const undefinedOnes = results.variants.flatMap(({ name, pooled }) =>
    Object.entries(pooled.undefinedBecause).map(
      ([metric, reason]) => ` For ${name}, ${METRIC_TITLES[metric as MetricName]} is n/a: ${reason}.`,
    ),
  );
  const means = "Sensitivity, specificity, precision, NPV, F1 and AUC are means over the classes.";
  return [
    basis.kind === "folds" &&
      show.table(
        folds,
        `Each fold's test images, and all folds' predictions together. ${INTERVALS}`,
        "folds",
      ),
    show.table(metrics("byImage"), [`By image. ${means} ${INTERVALS}`, undefinedOnes], "metrics"),
    groupsDiffer(results) && show.table(metrics("byGroup"), `By group. ${BY_GROUP}`, "metrics"),
    show.table(
      classTable(results),
      "Each class against the rest, by image. An interval of no width, as for a score of 0% or 100%, is a limit of the bootstrap and no sign of certainty.",
      "metrics",
    ),
  ];
}

export function comparisonSection({ results }: Scored, show: Exhibits): Content {
  return [
    html`<p>
      The variants were scored on the same images, so their differences are paired. Where an interval includes
      zero, the data cannot separate the two, which does not show that they are equal. The intervals leave out
      the chance of training, such as another seed, and are not adjusted for the number of comparisons.
    </p>`,
    show.table(
      differencesTable(results, "byImage"),
      `Paired differences, by image. ${INTERVALS}`,
      "differences",
    ),
    groupsDiffer(results) &&
      show.table(differencesTable(results, "byGroup"), "Paired differences, by group.", "differences"),
    show.figure(
      "differences",
      differencesFigure(results),
      "Paired differences by image, with 95% intervals.",
    ),
  ];
}

export function testSection(test: StudyResults, show: Exhibits): Content {
  const metrics = (level: Level): Content => html`<div class="inline">${metricsTable(test, level)}</div>`;
  return [
    html`<p>
      No model trained on these ${sizeOf(test)}, or chose its epoch by them. Each was predicted by the mean of
      a variant's models from all folds, which often does a little better than one model. The rest of this
      page is about the folds.
    </p>`,
    show.table(metrics("byImage"), `The test, by image. ${INTERVALS}`, "test-metrics"),
    groupsDiffer(test) && show.table(metrics("byGroup"), `The test, by group. ${BY_GROUP}`, "test-metrics"),
    test.comparisons.length > 0 &&
      show.table(
        differencesTable(test, "byImage"),
        "Paired differences in the test, by image.",
        "test-differences",
      ),
  ];
}

export function curvesSection({ basis }: Findings, { results }: Scored, show: Exhibits): Content {
  const over = basis.kind === "folds" ? "by image, over all folds" : "by image";
  return [
    show.figure("roc", rocFigure(results), `ROC curves of each class against the rest, ${over}.`),
    show.figure(
      "confusion",
      confusionFigure(results),
      `Confusion, ${over}. Darker cells hold more of their true class.`,
    ),
    show.figure(
      "calibration",
      calibrationFigure(results),
      `Calibration, ${over}, in ${CALIBRATION_BINS} bins of confidence. Larger dots hold more images. Below the diagonal, the model is overconfident.`,
    ),
  ];
}

export function trainingSection({ variants, basis }: Findings, show: Exhibits): Content {
  const lines = basis.kind === "folds" ? " Each fold has a line." : "";
  const aligned = variants.filter(({ recipe }) => objectiveOf(recipe).terms.length > 1);
  return [
    show.figure(
      "loss",
      lossFigure(variants),
      `The classification loss. That of training is an epoch's mean, with any augmentation and class weights.${lines}`,
    ),
    aligned.length > 0 &&
      show.figure(
        "loss-terms",
        lossTermsFigure(aligned),
        `The terms of the loss, which the Methods describe.${lines}`,
      ),
  ];
}

export function embeddingSection({ basis }: Findings, scored: Scored, show: Exhibits): Content {
  const points = scored.closeUps[0].embedding.length;
  const available = scored.results.variants[0].folds[0].samples;
  const images =
    points < available ? `a random ${points} of the ${available} images` : `the ${counted(points, "image")}`;
  const source = basis.kind === "folds" ? "of fold 1, by that fold's model" : "scored";
  return show.figure(
    "t-sne",
    embeddingFigure(scored),
    `t-SNE (perplexity ${perplexityFor(points)}) of the features that the classifier reads, for ${images} ${source}. ` +
      "Colours are true classes. Only nearness means anything: sizes of clusters and gaps between them do not.",
  );
}

export function heatMapSection({ basis, variants }: Findings, scored: Scored): Content {
  const attends = variants.some(({ architecture }) => definitionOf(architecture).tokens);
  const source =
    basis.kind === "folds" ? "fold 1's test images, and explained by that fold's model" : "those scored";
  return [
    html`<p>
      These samples were drawn at random from ${source}, whether predicted well or not.
      ${attends && "Attention is the class token's, in the last block."} Grad-CAM is for the predicted class,
      and is flat where it finds no place that speaks for it. Each map has a scale of its own, and grey
      margins lie outside the crop that the model sees. A map shows where a model responds, which need not be
      where the disease is.
    </p>`,
    heatScale(),
    heatMapRows(scored),
  ];
}

export function mistakesSection({ closeUps, results }: Scored): Content {
  return [
    html`<p>
      The wrong answers given with most confidence. <code>tables/mistakes.csv</code> lists every mistake.
    </p>`,
    closeUps.map(({ mistakes }, at) => [
      closeUps.length > 1 && html`<h3>${results.variants[at].name}</h3>`,
      mistakeList(mistakes, results.classes),
    ]),
  ];
}
