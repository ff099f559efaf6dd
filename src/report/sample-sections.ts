// The sections that look at single samples: mistakes, labels to review, heat maps and features.
import { readsClassToken } from "../models/families.js";
import { counted } from "../phrases.js";
import { embeddingFigure } from "./embedding.js";
import type { Exhibits } from "./exhibits.js";
import { REVIEW_FILE } from "./files.js";
import type { Findings, Scored, ScoredSet } from "./findings.js";
import { html, type Content } from "./html.js";
import { doubtList, heatMapRows, heatScale, mistakeList } from "./pictures.js";
import { leadOf } from "./result-sentence.js";
import type { NamedSet } from "./scored-sets.js";
import { unitOf } from "./verdicts.js";

export function mistakesSection({ basis }: Findings, sets: NamedSet[]): Content {
  const [first] = sets;
  const { variants, classes } = first.results;
  const lead = leadOf(first.results).at;
  const hasMaps = sets.some(({ mistakes }) => mistakes.flat().some(({ sides }) => sides.length > 0));
  const together = basis.kind === "folds" && sets.length > 1;
  return [
    html`<p>
      The mistakes whose labels the model found least likely.${ofFirstSeed(first)}
      ${hasMaps && "Grad-CAM shows what spoke for the wrong answer."}
      ${hasMaps && together && "Outside the folds, a map is the mean of the folds' models' maps."}
      <code>tables/mistakes.csv</code> lists every mistake.
    </p>`,
    sets.map(({ title, mistakes }) => [
      (sets.length > 1 || variants.length > 1) &&
        html`<h3>${title}${variants.length > 1 && `: ${variants[lead].name}`}</h3>`,
      mistakeList(mistakes[lead], classes),
      variants.map(
        ({ name }, at) =>
          at !== lead &&
          html`<details class="long">
            <summary>Those of ${name}</summary>
            ${mistakeList(mistakes[at], classes)}
          </details>`,
      ),
    ]),
  ];
}

export function reviewSection({ anonymous }: Findings, { review, results }: Scored): Content {
  if (!review) return false;
  const likely = review.doubts.filter(({ doubt }) => doubt > 0.9).length;
  return [
    html`<p>
      Each label was weighed against models that never trained on it, and against the other labels of its
      group. The doubt is above 90% for ${likely} of the ${review.doubts.length}. A hard ${unitOf(results)}
      with the right label is doubted too, so have an expert decide. Correcting only what a model doubts also
      flatters the next score on this data.
    </p>`,
    review.shown.length > 0 && doubtList(review, results.classes),
    !anonymous &&
      html`<p>
        <code>${REVIEW_FILE}</code> lists all the data, the most doubtful first. Correct its
        <code>label</code> column, save it in the same folder, and give it back with the same training
        options:
        <code>lumengrad study ${REVIEW_FILE} --out corrected</code>
      </p>`,
  ];
}

export function heatMapSection({ basis, variants }: Findings, scored: Scored): Content {
  if (scored.closeUps.every(({ examples }) => examples.length === 0)) return false;
  const attends = variants.some(({ architecture }) => readsClassToken(architecture));
  const source =
    basis.kind === "folds"
      ? "every fold's test images, and explained by their own fold's model"
      : "those scored";
  return [
    html`<p>
      These samples were drawn at random from ${source}, whether predicted well or not.${ofFirstSeed(scored)}
      ${attends && "Attention is the class token's, in the last block."} Grad-CAM is for the predicted class,
      and is flat where it finds no place that speaks for it. Each map has a scale of its own, and grey
      margins lie outside the crop that the model sees. A map shows where a model responds, which need not be
      where the disease is.
    </p>`,
    heatScale(),
    heatMapRows(scored),
  ];
}

export function embeddingSection({ basis }: Findings, scored: Scored, show: Exhibits): Content {
  const points = Math.max(...scored.closeUps.map(({ embedding }) => embedding.length));
  if (points === 0) return false;
  const available = scored.results.variants[0].pooled.samples;
  const unit = unitOf(scored.results);
  const images =
    points < available ? `a random ${points} of the ${available} ${unit}s` : `the ${counted(points, unit)}`;
  const source = basis.kind === "folds" ? "scored, each by its own fold's model" : "scored";
  return show.figure(
    "t-sne",
    embeddingFigure(scored),
    `t-SNE of the features that the classifier reads, for ${images} ${source}.${ofFirstSeed(scored)} ` +
      "Colours are true classes. Only nearness means anything: sizes of clusters and gaps between them do not.",
  );
}

export function ofFirstSeed({ results: { seeds } }: ScoredSet): string {
  return seeds ? ` They are of the first seed, ${seeds[0]}.` : "";
}
