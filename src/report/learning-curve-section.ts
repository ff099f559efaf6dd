import * as Plot from "@observablehq/plot";
import type { LearningCurve } from "../study/learning-curve.js";
import type { Exhibits } from "./exhibits.js";
import type { Scored } from "./findings.js";
import { html, type Content } from "./html.js";
import { curveVerdicts } from "./learning-curve-wording.js";
import { axis, colourOf, drawPanels, type Figure } from "./panels.js";
import { variantTitle } from "./titles.js";
import { headlineTitle } from "./verdicts.js";
import { capitalised } from "./wording.js";

export function learningCurveSection({ learningCurves, results }: Scored, show: Exhibits): Content {
  if (!learningCurves) return false;
  const title = capitalised(headlineTitle(results.primary, results.variants[0].pooled));
  return [
    curveVerdicts(learningCurves, results).map((verdict) => html`<p>${verdict}</p>`),
    show.figure(
      "learning-curve",
      curveFigure(learningCurves, title),
      "Each point is the mean within the same folds, with its 95% interval. A curve is no forecast: more groups from the same clinic say nothing of another.",
    ),
  ];
}

function curveFigure(curves: LearningCurve[], title: string): Figure {
  const marks = curves.map(({ points }, at) => {
    const rows = points.map(({ groups, value, interval }) => ({
      x: groups,
      y: value,
      y1: interval?.[0],
      y2: interval?.[1],
    }));
    // The variants are set a little apart, so that their intervals do not hide one another.
    const look = { x: "x", stroke: colourOf(at), dx: 5 * (at - (curves.length - 1) / 2) };
    return [
      Plot.ruleX(rows, { ...look, y1: "y1", y2: "y2" }),
      Plot.line(rows, { ...look, y: "y", strokeWidth: 2, marker: "circle" }),
    ];
  });
  const most = Math.max(...curves.map(({ points }) => points.at(-1)!.groups));
  const plot = {
    marginLeft: 60,
    x: axis("Groups trained on", { domain: [0, 1.1 * most], ticks: 5 }),
    y: axis(title, { nice: true, grid: true, ticks: 5 }),
    marks,
  };
  const legend = curves.map(({ variant }, at) => ({ label: variantTitle(variant), colour: colourOf(at) }));
  return drawPanels([{ title: "Learning curve", plot }], {
    width: 420,
    legend: curves.length > 1 ? legend : [],
  });
}
