// Why each case got its answer: its most telling cells, frames or tiles.
import { counted } from "../phrases.js";
import type { ExplainedCase, Scored } from "./findings.js";
import { html, type Content, type Markup } from "./html.js";
import { heatScale, nameOf, verdict } from "./pictures.js";
import { leadOf } from "./result-sentence.js";
import { ofFirstSeed } from "./sample-sections.js";
import { timelineFigure } from "./timeline.js";
import { percent } from "./wording.js";

export function caseSection(scored: Scored): Content {
  const { closeUps, results } = scored;
  const explained = closeUps.flatMap(({ cases = [] }, at) => (cases.length > 0 ? { cases, at } : []));
  if (explained.length === 0) return false;
  const first = explained.find(({ at }) => at === leadOf(results).at) ?? explained[0];
  const blocks = (cases: ExplainedCase[]): Markup[] => cases.map((each) => caseBlock(each, results.classes));
  return [
    html`<p>
      The cells, frames or tiles that spoke most for each case's answer, by a model that never trained on that
      case. Under each is what it adds to the log odds of that answer.${ofFirstSeed(scored)} They show what
      the model responds to, which need not be the disease.
    </p>`,
    first.cases.some(({ slideMap }) => slideMap) && heatScale(),
    explained.length > 1 && html`<h3>${results.variants[first.at].name}</h3>`,
    blocks(first.cases),
    explained.map(
      (each) =>
        each !== first &&
        html`<details class="long">
          <summary>Those of ${results.variants[each.at].name}</summary>
          ${blocks(each.cases)}
        </details>`,
    ),
  ];
}

function caseBlock(
  { prediction, size, items, timeline, slideMap }: ExplainedCase,
  classes: string[],
): Markup {
  const cards = items.map(
    ({ name, picture, evidence, attention }) =>
      html`<div>
        <img src="${picture}" alt="${nameOf({ image: name })}" />
        <small><strong>${evidence.toFixed(2).replace(/^(-?)/, (sign) => (sign ? "−" : "+"))}</strong></small>
        ${attention !== undefined && html`<small>attention ${percent(attention)}</small>`}
        <small>${name.replace(/^.*[\\/#]/, "")}</small>
      </div>`,
  );
  return html`<div class="example">
    <p>
      Labelled <strong>${classes[prediction.label]}</strong>, predicted
      <strong>${verdict(prediction, classes)}</strong>
      <small>${nameOf(prediction)}, ${counted(size, "image")}</small>
    </p>
    <div class="case">
      ${slideMap && html`<img class="slide" src="${slideMap}" alt="The slide's heat map" />`}
      <div class="cards">${cards}</div>
    </div>
    ${timeline && timelineFigure(timeline, "What each frame adds", { width: 420, height: 130 }).page}
  </div>`;
}
