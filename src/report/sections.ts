// The body of the report, section by section.
import { CALIBRATION_BINS } from "../evaluate/curves.js";
import { METRICS } from "../evaluate/scores.js";
import { definitionOf } from "../models/families.js";
import { counted, listed } from "../phrases.js";
import { headlineOf, type StudyResults } from "../study/results.js";
import { objectiveOf } from "../train/objectives/index.js";
import type { ClaimItem } from "./claim.js";
import type { Exhibits } from "./exhibits.js";
import type { Findings, Scored, Variant } from "./findings.js";
import { breakable, html, table, type Content } from "./html.js";
import { allFit } from "./labels.js";
import { lossFigure, lossTermsFigure, mapEntropyFigure } from "./loss-figures.js";
import {
  calibrationFigure,
  classCalibrationFigure,
  confusionFigure,
  differencesFigure,
  LONGEST_LABEL,
  rocFigure,
} from "./score-figures.js";
import {
  BY_GROUP,
  calibrationTable,
  classDifferencesTable,
  classTable,
  differencesTable,
  foldTable,
  INTERVALS,
  metricsTable,
  seedTable,
} from "./score-tables.js";
import type { NamedSet } from "./scored-sets.js";
import { trainedVariants } from "./titles.js";
import {
  comparedLevels,
  groupsDiffer,
  hasFolds,
  headlineTitle,
  levelTitle,
  unitOf,
  type ComparedLevel,
} from "./verdicts.js";

export function scoresSection({ title, results }: NamedSet, show: Exhibits): Content {
  const headlines = [...new Set([results.primary, "accuracy", "auc"] as const)];
  const pooling = hasFolds(results) ? ", with all folds pooled" : "";
  const undefinedOnes = results.variants.flatMap(({ name, pooled }) =>
    METRICS.filter((metric) => headlineOf(pooled, metric, pooled) === null).map(
      (metric) =>
        ` For ${name}, ${headlineTitle(metric, pooled)} is n/a: ${pooled.undefinedBecause[metric]}.`,
    ),
  );
  return [
    hasFolds(results) &&
      show.table(
        headlines.map((metric) => foldTable(results, metric)),
        `Each fold's test ${unitOf(results)}s${results.seeds ? ", as the mean over the seeds" : ""}. A pooled AUC ranks different models' outputs together, so compare variants by the mean. ${INTERVALS}`,
        "folds",
      ),
    results.seeds &&
      show.table(
        headlines.map((metric) => seedTable(results, metric)),
        `Each seed's score${hasFolds(results) ? ", as the mean within folds" : ""}. Every interval in this report takes this spread in.`,
        "seeds",
      ),
    show.table(
      metricsTable(results, "byImage"),
      [`${title}, by ${unitOf(results)}${pooling}. ${INTERVALS}`, undefinedOnes],
      "metrics",
    ),
    groupsDiffer(results) &&
      show.table(metricsTable(results, "byGroup"), `${title}, by group${pooling}. ${BY_GROUP}`, "metrics"),
    show.table(classTable(results), `Each class against the rest, by ${unitOf(results)}.`, "metrics"),
    show.table(
      calibrationTable(results),
      `Calibration of each class's probability, by ${unitOf(results)}. The ideal slope is 1, and a lower one means overconfidence. ` +
        "The ideal intercept is 0, and a higher one means that the class is commoner than the model expects.",
      "calibration",
    ),
  ];
}

export function comparisonSection({ results }: Scored, show: Exhibits): Content {
  const chance = results.seeds
    ? `take in the spread of the differences over the ${results.seeds.length} seeds, and`
    : "leave out the chance of training, such as another seed, and";
  return [
    html`<p>
      The variants were scored on the same ${unitOf(results)}s, so their differences are paired. Where an
      interval includes zero, the data cannot separate the two, which does not show that they are equal. The
      intervals ${chance} are not adjusted for the number of comparisons.
    </p>`,
    differenceTables(results, show, "differences"),
    show.figure(
      "differences",
      differencesFigure(results),
      `Paired differences ${levelTitle(comparedLevels(results)[0], results)}, with 95% intervals.`,
    ),
  ];
}

function differenceTables(results: StudyResults, show: Exhibits, csv: string): Content {
  if (results.comparisons.length === 0) return false;
  const levels = comparedLevels(results);
  const exhibit = (content: Content, subject: string, level: ComparedLevel): Content =>
    show.table(
      content,
      `${subject}, ${levelTitle(level, results)}${hasFolds(results) && level !== "withinFolds" ? ", with all folds pooled" : ""}. ${INTERVALS}`,
      level === "withinFolds" ? "within-folds" : csv,
    );
  return [
    levels.map((level) => exhibit(differencesTable(results, level), "Paired differences", level)),
    exhibit(
      classDifferencesTable(results, "byImage"),
      "Paired differences in each class's sensitivity and specificity",
      "byImage",
    ),
  ];
}

export function testSection(test: StudyResults, show: Exhibits): Content {
  return [
    html`<p>
      Each of the groups held out was predicted by the mean of a variant's models from all folds, which often
      does a little better than one model.
      ${test.seeds && "Each seed's models did so apart, and their scores were averaged."}
    </p>`,
    show.table(metricsTable(test, "byImage"), `The test, by ${unitOf(test)}. ${INTERVALS}`, "test-metrics"),
    groupsDiffer(test) &&
      show.table(metricsTable(test, "byGroup"), `The test, by group. ${BY_GROUP}`, "test-metrics"),
    show.table(
      classTable(test),
      `Each class against the rest in the test, by ${unitOf(test)}.`,
      "test-metrics",
    ),
    differenceTables(test, show, "test-differences"),
  ];
}

export function curvesSection({ title, results }: NamedSet, show: Exhibits): Content {
  const over = `${title}, by ${unitOf(results)}${hasFolds(results) ? ", over all folds" : ""}`;
  const together = results.seeds ? `${over}, with the seeds' predictions together` : over;
  const key = allFit(results.classes, LONGEST_LABEL)
    ? ""
    : ` The classes are: ${results.classes.map((name, label) => `(${label + 1}) “${name}”`).join(", ")}.`;
  return [
    show.figure("roc", rocFigure(results), `ROC curves of each class against the rest. ${together}.`),
    show.figure(
      "confusion",
      confusionFigure(results),
      `Confusion. ${over}${results.seeds ? ", as the mean over the seeds" : ""}. Darker cells hold more of their true class.${key}`,
    ),
    show.figure(
      "class-calibration",
      classCalibrationFigure(results),
      `Calibration of a class's own probability, in ${CALIBRATION_BINS} bins. ${together}. Larger dots hold more ${unitOf(results)}s. Above the diagonal, the probability is too low.`,
    ),
    show.figure(
      "calibration",
      calibrationFigure(results),
      `Calibration of the likeliest class, in ${CALIBRATION_BINS} bins of confidence. ${together}. Below the diagonal, the model is overconfident.`,
    ),
  ];
}

function recipeTable(variants: Variant[]): Content {
  const rows = variants.map(({ name, architecture, recipe: { init, freeze, lora, pool, epochs } }) => {
    const { title, given } = definitionOf(architecture);
    const frozen =
      freeze === "backbone"
        ? "the head"
        : `all but ${counted(Number(freeze), "block")} and what precedes them`;
    return [
      name,
      breakable(given ? title : `${title}, at ${architecture.imageSize} px`),
      !given && breakable(init === "none" ? "random weights" : listed([init].flat())),
      pool
        ? "a pooling head"
        : lora > 0
          ? "the head, and LoRA adapters"
          : freeze === "none"
            ? "everything"
            : frozen,
      pool ? "" : epochs,
    ];
  });
  return html`<div class="inline wraps">
    ${table(["Variant", "Network", "Started from", "What trained", "Epochs"], rows)}
  </div>`;
}

export function trainingSection(findings: Findings, show: Exhibits): Content {
  const [{ basis }, variants] = [findings, trainedVariants(findings)];
  const lines = basis.kind === "folds" ? ` Each fold${variants[0].seeds ? " and seed" : ""} has a line.` : "";
  const aligned = variants.filter(({ recipe }) => objectiveOf(recipe).terms.length > 1);
  const mapped = variants.filter(({ runs }) => runs.some(({ log }) => log.at(-1)?.mapEntropy !== undefined));
  return [
    show.table(recipeTable(variants), "The recipe in brief. The Methods have the whole of it."),
    show.figure(
      "loss",
      lossFigure(variants),
      `The classification loss. That of training is an epoch's mean, with any augmentation. Both have any class weights.${lines}`,
    ),
    aligned.length > 0 &&
      show.figure(
        "loss-terms",
        lossTermsFigure(aligned),
        `The terms of the loss, which the Methods describe.${lines}`,
      ),
    mapped.length > 0 &&
      show.figure(
        "map-entropy",
        mapEntropyFigure(mapped),
        `The entropy of the maps that the local loss aligns, on a few training images, where 1 is that of a flat map.${lines}`,
      ),
  ];
}

export function claimSection(items: ClaimItem[], show: Exhibits): Content {
  const rows = items.map(({ number, topic, answer }) => [
    String(number),
    topic,
    answer ?? html`<span class="quiet">For the authors.</span>`,
  ]);
  return show.table(
    html`<div class="prose">${table(["Item", "Topic", "From this report"], rows, 3)}</div>`,
    "The Checklist for Artificial Intelligence in Medical Imaging, 2024 update. The topics are shortened: submit the journal's own form.",
    "claim",
  );
}
