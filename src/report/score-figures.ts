// Scales see only the indices of classes and variants: Plot would take a class named "red" for a colour.
import * as Plot from "@observablehq/plot";
import { sum } from "../evaluate/cases.js";
import { METRIC_TITLES } from "../evaluate/scores.js";
import type { StudyResults } from "../study/results.js";
import type { Markup } from "./html.js";
import { axis, colourOf, drawPanels, FAINT, fitted, INK, widthOf } from "./panels.js";
import { COMPARED } from "./score-tables.js";
import { capitalised, isPercentage, scoreText } from "./wording.js";

const UNIT = { domain: [0, 1], ticks: 5, grid: true };
const LONGEST_LABEL = 280;
/** With more classes, a cell is too small for its count. */
const MOST_COUNTED_CLASSES = 24;

function diagonal(): Plot.Markish {
  return Plot.line([0, 1], { x: Plot.identity, y: Plot.identity, stroke: FAINT, strokeDasharray: "4 3" });
}

export function rocFigure({ classes, variants }: StudyResults): Markup {
  const panels = classes.map((title, label) => ({
    title,
    plot: {
      x: axis("1 − specificity", UNIT),
      y: axis("Sensitivity", UNIT),
      marks: [
        diagonal(),
        variants.map(({ curves, pooled }, at) => [
          Plot.line(curves.roc[label], {
            x: "falsePositiveRate",
            y: "truePositiveRate",
            stroke: colourOf(at),
          }),
          Plot.text([`AUC ${scoreText("auc", pooled.perClass[label].auc)}`], {
            frameAnchor: "bottom-right",
            dx: -6,
            dy: -6 - 15 * (variants.length - 1 - at),
            fill: colourOf(at),
            stroke: "white",
            fontWeight: "bold",
          }),
        ]),
      ],
    },
  }));
  const legend = variants.map(({ name }, at) => ({ label: name, colour: colourOf(at) }));
  return drawPanels(panels, { height: 304, legend: legend.length > 1 ? legend : [] });
}

export function calibrationFigure({ variants }: StudyResults): Markup {
  const panels = variants.map(({ name, curves, pooled }, at) => {
    const place = { x: "confidence", y: "accuracy" };
    const plot = {
      x: axis("Mean confidence", UNIT),
      y: axis("Share correct", UNIT),
      r: { domain: [0, pooled.samples], range: [1.5, 13] },
      marks: [
        diagonal(),
        Plot.line(curves.calibration, { ...place, stroke: colourOf(at), strokeWidth: 1 }),
        Plot.dot(curves.calibration, { ...place, r: "samples", fill: colourOf(at), stroke: "white" }),
      ],
    };
    return { title: name, plot };
  });
  return drawPanels(panels, { height: 304 });
}

export function confusionFigure({ classes, variants }: StudyResults): Markup {
  const names = classes.map((name) => fitted(name, LONGEST_LABEL));
  const longest = Math.max(...names.map(widthOf));
  const side = Math.min(680, Math.max(170, 32 * classes.length));
  const slanted = longest > side / classes.length;
  const margins = { marginLeft: longest + 36, marginBottom: slanted ? 0.52 * longest + 40 : 44 };
  const scale = { tickSize: 0, padding: 0.03, tickFormat: (label: number) => names[label] };

  const panels = variants.map(({ name, pooled }) => {
    const cells = pooled.confusion.flatMap((row, y) =>
      row.map((count, x) => ({ x, y, count, share: count / (sum(row) || 1) })),
    );
    const plot: Plot.PlotOptions = {
      ...margins,
      x: axis("Predicted class", { ...scale, tickRotate: slanted ? -35 : 0 }),
      y: axis("True class", scale),
      color: { type: "linear", domain: [0, 1], range: ["#f1f6fa", "#08457e"] },
      marks: [
        Plot.cell(cells, { x: "x", y: "y", fill: "share" }),
        Plot.text(classes.length > MOST_COUNTED_CLASSES ? [] : cells, {
          x: "x",
          y: "y",
          text: "count",
          fill: ({ share }: { share: number }) => (share > 0.55 ? "white" : INK),
        }),
      ],
    };
    return { title: name, plot };
  });
  return drawPanels(panels, {
    width: margins.marginLeft + side + 16,
    height: Math.ceil(margins.marginBottom) + side + 10,
  });
}

/** Each paired difference with its interval, against a line at zero. */
export function differencesFigure({ comparisons }: StudyResults): Markup {
  const names = comparisons.map(
    ({ variant, baseline }) => `${fitted(variant, LONGEST_LABEL)} − ${fitted(baseline, LONGEST_LABEL)}`,
  );
  const marginLeft = Math.max(...names.map(widthOf)) + 4;
  const panels = COMPARED.map((metric) => {
    const scale = isPercentage(metric) ? 100 : 1;
    const rows = comparisons.flatMap(({ byImage }, y) => {
      const { value, interval } = byImage[metric];
      if (value === null) return [];
      const [x, x1, x2] = [value, ...(interval ?? [value, value])].map((each) => scale * each);
      return { y, x, x1, x2 };
    });
    const plot: Plot.PlotOptions = {
      marginLeft,
      x: axis(isPercentage(metric) ? "Difference, in points" : "Difference", {
        ticks: 4,
        nice: true,
        grid: true,
      }),
      y: {
        type: "point",
        label: null,
        domain: [...names.keys()],
        tickSize: 0,
        tickFormat: (at: number) => names[at],
      },
      marks: [
        Plot.ruleX([0], { stroke: FAINT }),
        Plot.ruleY(rows, { y: "y", x1: "x1", x2: "x2", strokeWidth: 1.5 }),
        Plot.dot(rows, { x: "x", y: "y", r: 4, fill: INK }),
      ],
    };
    return { title: capitalised(METRIC_TITLES[metric]), plot };
  });
  return drawPanels(panels, { width: Math.max(320, marginLeft + 210), height: 56 + 26 * names.length });
}
