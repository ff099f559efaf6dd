// The card of an exported predictor: what someone who is handed it should know before trusting an answer.
import { sum } from "../evaluate/cases.js";
import type { Interval } from "../evaluate/intervals.js";
import type { MetricName } from "../evaluate/scores.js";
import { definitionOf } from "../models/families.js";
import type { StoredModel } from "../models/stored.js";
import { counted, listed, oneIn, quoted } from "../phrases.js";
import type { TestScores } from "./card-scores.js";
import { html, table, type Content, type Markup } from "./html.js";
import { headlineTitle } from "./verdicts.js";
import { capitalised, intervalText, percent, scoreText } from "./wording.js";

export interface CardFacts extends Omit<StoredModel, "weights"> {
  /** In the words of whoever exports it. */
  imageKind?: string;
  trainedOn?: string;
  test?: TestScores;
  /** Leaves out how many images it learnt from. */
  anonymous?: boolean;
}

type Sentences = (string | false | undefined)[];

const MOST_CLASSES_COUNTED = 12;

export function modelCard(facts: CardFacts): Markup {
  const part = (title: string, ...contents: Content[]): Markup =>
    html`<div>
      <h3>${title}</h3>
      ${contents}
    </div>`;
  return html`<details id="model-card" class="card" open>
    <summary><h2>About this model</h2></summary>
    ${[
      part("Images that it takes", statement(facts.imageKind, "kind of image"), paragraph(input(facts))),
      part(
        "What it learnt from",
        statement(facts.trainedOn, "source of its data"),
        paragraph(training(facts)),
      ),
      part("Test scores", scores(facts)),
      part("Threshold", paragraph(threshold(facts))),
      part("Unlike images", paragraph(warning(facts))),
    ]}
  </details>`;
}

function paragraph(sentences: Sentences): Markup {
  return html`<p>${sentences.filter(Boolean).join(" ")}</p>`;
}

function caution(text: string): Markup {
  return html`<p class="caution">${text}</p>`;
}

function statement(text: string | undefined, subject: string): Markup {
  return paragraph([text ?? `The ${subject} was not stated. Ask whoever gave you this file.`]);
}

function input({ architecture, preprocessing, reading }: CardFacts): Sentences {
  if (definitionOf(architecture).given) return ["It reads HDF5 files of features, and no picture."];
  const { cropMode, cropFraction } = preprocessing;
  const seen = cropMode === "squash" && cropFraction === 1 ? "the whole of an image" : "an image's centre";
  return [
    reading?.boxes && "It learnt from images cut to a box round their subject, so crop yours alike.",
    reading?.modality === "paired" && "It learnt from the second image of each pair.",
    typeof reading?.bitDepth === "number" &&
      reading.bitDepth < 16 &&
      `It reads a 16-bit file as holding ${reading.bitDepth} bits.`,
    reading?.microns !== undefined &&
      `It cuts a slide into tiles of ${reading.tileSize} pixels at ${reading.microns} µm a pixel.`,
    `It sees ${seen}, at ${architecture.imageSize} × ${architecture.imageSize} pixels.`,
  ];
}

function training({ classes, provenance, anonymous }: CardFacts): Sentences {
  if (!provenance)
    return ["The model holds no record of its training: not how many images, nor from what start."];
  const { images, grouping, start } = provenance;
  const perClass =
    classes.length <= MOST_CLASSES_COUNTED
      ? listed(classes.map((name, at) => `${images[at]} of ${quoted(name)}`))
      : `from ${Math.min(...images)} to ${Math.max(...images)} of each class`;
  const starts = start.map((name) => name?.replace(/^hf:/, "") ?? "another model");
  return [
    !anonymous && `It trained on ${imagesInGroups(sum(images), provenance)}: ${perClass}.`,
    grouping === "unknown" && "Which patient each image came from was not known.",
    `It started from ${listed(starts) || "random weights"}.`,
  ];
}

/** Where patients are unknown, the groups are only files or runs of files, and are not counted. */
function imagesInGroups(images: number, { groups, grouping }: { groups: number; grouping?: string }): string {
  const areCounted = groups < images && grouping !== "unknown";
  return counted(images, "image") + (areCounted ? ` from ${counted(groups, "patient")} or other groups` : "");
}

function scores({ test, reading, decision }: CardFacts): Content {
  if (!test) return caution("No test scores came with this model, so how often it is right is not known.");
  const { samples, scored, abstention } = test;
  const source = scored ? "that were scored separately" : "that were held out of its own data";
  return [
    paragraph([
      `On ${imagesInGroups(samples, test)} ${source}.`,
      "95% confidence intervals are in brackets.",
      test.grouping === "unknown" &&
        "Patients were unknown, so if one had several images, the scores may be too high and the intervals too narrow.",
      "Images from another clinic or camera may score lower.",
    ]),
    scored && reading && scored.modality !== reading.modality
      ? caution("It was scored on one image of each pair, and learnt from the other.")
      : undefined,
    test.warnings.map(caution),
    overallScores(test, decision?.positive),
    classScores(test),
    abstention &&
      paragraph([
        `These count every image. It was sure of ${percent(abstention.coverage)} of them`.concat(
          abstention.accuracy === null ? "." : `, and right for ${percent(abstention.accuracy)} of those.`,
        ),
      ]),
  ];
}

/** It leads with the AUC that `evaluate` and the report do. */
function overallScores(test: TestScores, positive?: string): Markup {
  const subject = {
    classes: test.classes,
    operatingPoint: positive === undefined ? undefined : { positive },
  };
  const at = test.classes.findIndex((name) => name === positive);
  const rows = (["auc", "accuracy", "balancedAccuracy"] as const).map((metric) => [
    capitalised(headlineTitle(metric, subject)),
    metric === "auc" && at >= 0
      ? estimate(metric, test.perClass[at].auc, test.intervals.perClass[at].auc)
      : estimate(metric, test[metric], test.intervals[metric]),
  ]);
  return table(["Metric", "Score"], rows);
}

function classScores({ classes, confusion, perClass, intervals }: TestScores): Markup {
  const rows = classes.map((name, at) => [
    html`${name} <small>${counted(sum(confusion[at]), "image")}</small>`,
    ...(["sensitivity", "specificity"] as const).map((metric) =>
      estimate(metric, perClass[at][metric], intervals.perClass[at][metric]),
    ),
  ]);
  return table(["Class", "Sensitivity", "Specificity"], rows);
}

function estimate(metric: MetricName, value: number | null, interval?: Interval | null): Markup {
  return html`${scoreText(metric, value)}
  ${interval ? html`<small>(${intervalText(metric, interval)})</small>` : ""}`;
}

function threshold({ classes, decision }: CardFacts): Sentences {
  const {
    positive,
    threshold,
    abstainBelow,
    rule,
    confidence,
    classWeights,
    temperature = 1,
  } = decision ?? {};
  const [, aim, level] = /^(sensitivity|specificity)=(.+)$/.exec(rule ?? "") ?? [];
  const other =
    classes.length > 2 ? "the likeliest other class" : quoted(classes.find((name) => name !== positive)!);
  return [
    threshold === undefined
      ? `None was chosen: it answers with its likeliest class${classWeights ? ", once the classes are weighted as in its training" : ""}.`
      : `It answers ${quoted(positive!)} when that has a probability of ${Number((100 * threshold).toPrecision(4))}% or more, and else ${other}.`,
    aim && `That was chosen on images that it did not train on, for a ${aim} of ${percent(Number(level))}.`,
    !!confidence && `It is ${percent(confidence)} likely to reach that on new patients like those.`,
    rule === "youden" &&
      "That gave the best sum of sensitivity and specificity on images that it did not train on.",
    abstainBelow !== undefined && `It says "not sure" when it is less than ${percent(abstainBelow)} certain.`,
    temperature === 1
      ? "Its probabilities were not calibrated."
      : "Its probabilities were calibrated on validation images.",
  ];
}

function warning({ likeness }: CardFacts): Sentences {
  if (!likeness)
    return [
      "It cannot tell an image that is unlike those it learnt from, and will give any picture a class.",
    ];
  return [
    "It warns of an image that is unlike those it learnt from.",
    `Of images like them, about ${oneIn(likeness.falseAlarms)} is flagged by chance.`,
    "An image with no warning may still show something that it has never learnt.",
  ];
}
