import { answerOf, NOT_SURE } from "../../src/evaluate/decision.js";
import { drawHeatMap, isFlat } from "../../src/evaluate/heat-map-overlay.js";
import { titleOf } from "../../src/evaluate/heat-maps.js";
import { quoted } from "../../src/phrases.js";
import type { PredictedImage } from "../../src/workflows/steps/prediction-rows.js";
import type { Illustration, ModelFacts } from "../worker/predicting.js";
import { canvasOf, element, figureOf, percent } from "./dom.js";

const CLASSES_SHOWN = 5;

export type Shown = PredictedImage & Illustration;

/** An image beside one of its heat maps, above the model's answer and its likeliest classes. */
export function predictionCard(
  { image: path, picture, maps, unlike, ...row }: Shown,
  mapIndex: number,
  model: ModelFacts,
): HTMLElement {
  const { classes, preprocessing } = model;
  const probabilities = classes.map((name) => row.probabilities![name]);
  const map = maps[mapIndex];
  const canvases = [
    canvasOf(picture, path),
    canvasOf(drawHeatMap(picture, map, preprocessing), `${titleOf(map)} of ${path}`),
  ];
  const likeliest = [...classes.keys()].sort((a, b) => probabilities[b] - probabilities[a]);
  // A threshold may choose a class that is not the likeliest.
  const answer = answerOf(model, probabilities);
  const chosen = classes.indexOf(answer.label);
  const bars = [chosen, ...likeliest.filter((index) => index !== chosen)]
    .slice(0, CLASSES_SHOWN)
    .map((index) =>
      element(
        "div",
        { className: "probability" },
        element("span", {}, classes[index]),
        element("span", {}, percent(probabilities[index])),
        element("progress", { value: probabilities[index], ariaHidden: "true" }),
      ),
    );
  const caption = isFlat(map) ? `${path} (no place stands out in this map)` : path;
  const verdict = [...answerLine(answer, model), ...bars];
  return element(
    "li",
    { className: "card" },
    figureOf(canvases, caption),
    ...(unlike ? behindWarning(verdict) : verdict),
  );
}

/** A class and a probability look like an answer whatever stands beside them, so they are shown only on request. */
function behindWarning(verdict: HTMLElement[]): HTMLElement[] {
  return [
    element(
      "p",
      { className: "caution" },
      element("strong", {}, "Unlike the images that this model learnt from."),
      " Its answer may mean nothing.",
    ),
    element("details", {}, element("summary", {}, "Show its answer anyway"), ...verdict),
  ];
}

/** Nothing for a model that always answers with its likeliest class, which the bars show. */
function answerLine({ label, sure }: ReturnType<typeof answerOf>, { decision }: ModelFacts): HTMLElement[] {
  const { positive, threshold } = decision ?? {};
  if (!sure) return [element("p", {}, `Answer: ${NOT_SURE}.`)];
  if (threshold === undefined) return [];
  const reason = `${quoted(positive!)} ${label === positive ? "reaches" : "is below"} its threshold of ${percent(threshold)}`;
  return [element("p", {}, `Answer: ${quoted(label)}, since ${reason}.`)];
}
