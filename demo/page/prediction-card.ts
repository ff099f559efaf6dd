import type { Picture } from "../../src/data/dataset.js";
import { drawHeatMap, isFlat } from "../../src/evaluate/heat-map-overlay.js";
import { type Explanation, titleOf } from "../../src/evaluate/heat-maps.js";
import type { ModelFacts } from "../worker/predicting.js";
import { canvasOf, element, figureOf, percent } from "./dom.js";

const CLASSES_SHOWN = 5;

export interface Shown extends Explanation {
  path: string;
  picture: Picture;
}

/** An image beside one of its heat maps, above its likeliest classes. */
export function predictionCard(
  { path, picture, probabilities, maps }: Shown,
  mapIndex: number,
  { classes, preprocessing }: ModelFacts,
): HTMLElement {
  const map = maps[mapIndex];
  const canvases = [
    canvasOf(picture, path),
    canvasOf(drawHeatMap(picture, map, preprocessing), `${titleOf(map)} of ${path}`),
  ];
  const likeliest = [...classes.keys()].sort((a, b) => probabilities[b] - probabilities[a]);
  const bars = likeliest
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
  return element("li", { className: "card" }, figureOf(canvases, caption), ...bars);
}
