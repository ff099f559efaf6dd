// Scales see only the indices of classes and variants: Plot would take a class named "red" for a colour.
import * as Plot from "@observablehq/plot";
import { sum } from "../evaluate/cases.js";
import type { CalibrationPoint } from "../evaluate/curves.js";
import { headlineOf, type StudyResults } from "../study/results.js";
import { allFit, shortLabels, widthOf } from "./labels.js";
import { axis, colourOf, drawPanels, FAINT, INK, type Figure, type Key } from "./panels.js";
import { comparedLevels, comparedMetrics, headlineTitle } from "./verdicts.js";
import { capitalised, countText, isPercentage, scoreText } from "./wording.js";

const UNIT = { domain: [0, 1], ticks: 5, grid: true };
export const LONGEST_LABEL: number = 170;
/** With more classes, a cell is too small for its count. */
const MOST_COUNTED_CLASSES = 24;

function diagonal(): Plot.Markish {
  return Plot.line([0, 1], { x: Plot.identity, y: Plot.identity, stroke: FAINT, strokeDasharray: "4 3" });
}

export function rocFigure({ classes, variants }: StudyResults): Figure {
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
          pooled.operatingPoint?.positive === title ? ringAt(pooled.perClass[label], colourOf(at)) : null,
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
  const ring: Key[] = variants[0].pooled.operatingPoint
    ? [{ label: "operating point", colour: INK, symbol: "ring" }]
    : [];
  return drawPanels(panels, { height: 304, legend: [...keysOf(variants), ...ring] });
}

/** One class's curves in one panel. It prints no AUC, since a cross-validation leads with another than the pooled one. */
export function leadingRocFigure({ classes, variants }: StudyResults, label: number): Figure {
  const position = { x: "falsePositiveRate", y: "truePositiveRate" };
  const marks = variants.map(({ curves, pooled }, at) => [
    variants.length === 1
      ? Plot.areaY(curves.roc[label], { ...position, fill: colourOf(at), fillOpacity: 0.08 })
      : null,
    Plot.line(curves.roc[label], { ...position, stroke: colourOf(at), strokeWidth: 2 }),
    ringAt(pooled.perClass[label], colourOf(at)),
  ]);
  const plot = { x: axis("1 − specificity", UNIT), y: axis("Sensitivity", UNIT), marks: [diagonal(), marks] };
  return drawPanels([{ title: `ROC curve for “${classes[label]}”`, plot }], {
    width: 380,
    height: 364,
    legend: keysOf(variants),
  });
}

function ringAt(
  { sensitivity, specificity }: Record<"sensitivity" | "specificity", number | null>,
  stroke: string,
): Plot.Markish {
  if (sensitivity === null || specificity === null) return null;
  return Plot.dot([[1 - specificity, sensitivity]], { r: 5, stroke });
}

function keysOf(variants: { name: string }[]): Key[] {
  return variants.length > 1 ? variants.map(({ name }, at) => ({ label: name, colour: colourOf(at) })) : [];
}

export function calibrationFigure({ variants, seeds }: StudyResults): Figure {
  const panels = variants.map(({ name, curves, pooled }, at) => ({
    title: name,
    plot: {
      x: axis("Mean confidence", UNIT),
      y: axis("Share correct", UNIT),
      r: { domain: [0, pooled.samples * (seeds?.length ?? 1)], range: [1.5, 13] },
      marks: [diagonal(), calibrationMarks(curves.calibration, colourOf(at))],
    },
  }));
  return drawPanels(panels, { height: 304 });
}

/** Of the positive class if there is one, and otherwise of every class. */
export function classCalibrationFigure({ classes, variants, seeds }: StudyResults): Figure {
  const most = Math.max(...variants.map(({ pooled }) => pooled.samples)) * (seeds?.length ?? 1);
  const positive = variants[0].pooled.operatingPoint?.positive;
  const panels = classes.map((title, label) => ({
    title,
    plot: {
      x: axis("Mean probability of the class", UNIT),
      y: axis("Share of that class", UNIT),
      r: { domain: [0, most], range: [1.5, 13] },
      marks: [
        diagonal(),
        variants.map(({ curves }, at) => calibrationMarks(curves.classCalibration[label], colourOf(at))),
      ],
    },
  }));
  const shown = panels.filter(({ title }) => positive === undefined || title === positive);
  return drawPanels(shown, { height: 304, legend: keysOf(variants) });
}

function calibrationMarks(points: CalibrationPoint[], colour: string): Plot.Markish {
  const position = { x: "confidence", y: "accuracy" };
  return [
    Plot.line(points, { ...position, stroke: colour, strokeWidth: 1 }),
    Plot.dot(points, { ...position, r: "samples", fill: colour, stroke: "white" }),
  ];
}

export function coverageFigure({ variants }: StudyResults): Figure {
  const position = { x: "coverage", y: "accuracy" };
  const lowest = Math.min(
    0.9,
    ...variants.flatMap(({ curves }) => curves.coverage.map(({ accuracy }) => accuracy)),
  );
  const plot = {
    x: axis("Coverage: the share answered", UNIT),
    y: axis("Accuracy on those", { ...UNIT, domain: [lowest, 1], nice: true }),
    marks: variants.map(({ curves, pooled: { abstention } }, at) => [
      Plot.line(curves.coverage, {
        ...position,
        stroke: colourOf(at),
        marker: curves.coverage.length === 1 && "dot",
      }),
      abstention && Plot.dot([abstention], { ...position, r: 5, stroke: colourOf(at) }),
    ]),
  };
  return drawPanels([{ title: "Accuracy against coverage", plot }], { width: 400, legend: keysOf(variants) });
}

/** Names too long for it are cut and numbered, and the columns then have the numbers alone. */
export function confusionFigure({ classes, variants }: StudyResults, leastSide: number = 170): Figure {
  const names = shortLabels(classes, LONGEST_LABEL);
  const columns = allFit(classes, LONGEST_LABEL) ? names : classes.map((_, label) => String(label + 1));
  const [longest, longestColumn] = [names, columns].map((labels) => Math.max(...labels.map(widthOf)));
  const side = Math.min(680, Math.max(leastSide, 32 * classes.length));
  const slanted = longestColumn > side / classes.length;
  const margins = { marginLeft: longest + 36, marginBottom: slanted ? 0.52 * longestColumn + 40 : 44 };
  const scaleOf = (labels: string[]): Plot.ScaleOptions => ({
    tickSize: 0,
    padding: 0.03,
    tickFormat: (label: number) => labels[label],
  });

  const panels = variants.map(({ name, pooled }) => {
    const cells = pooled.confusion.flatMap((row, y) =>
      row.map((count, x) => ({ x, y, count, share: count / (sum(row) || 1) })),
    );
    const plot: Plot.PlotOptions = {
      ...margins,
      x: axis("Predicted class", { ...scaleOf(columns), tickRotate: slanted ? -35 : 0 }),
      y: axis("True class", scaleOf(names)),
      color: { type: "linear", domain: [0, 1], range: ["#f1f6fa", "#08457e"] },
      marks: [
        Plot.cell(cells, { x: "x", y: "y", fill: "share" }),
        Plot.text(classes.length > MOST_COUNTED_CLASSES ? [] : cells, {
          x: "x",
          y: "y",
          text: ({ count }: { count: number }) => countText(count),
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
export function differencesFigure(results: StudyResults): Figure {
  const { comparisons, variants } = results;
  const [[level], [{ pooled }]] = [comparedLevels(results), variants];
  const short = shortLabels(
    variants.map(({ name }) => name),
    LONGEST_LABEL,
  );
  const labelOf = (variant: string): string => short[variants.findIndex(({ name }) => name === variant)];
  const names = comparisons.map(({ variant, baseline }) => `${labelOf(variant)} − ${labelOf(baseline)}`);
  const marginLeft = Math.max(...names.map(widthOf)) + 4;
  const panels = comparedMetrics(results).map((metric) => {
    const scale = isPercentage(metric) ? 100 : 1;
    const rows = comparisons.flatMap((comparison, y) => {
      const { value, interval } = headlineOf(comparison[level], metric, pooled);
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
    return { title: capitalised(headlineTitle(metric, pooled)), plot };
  });
  return drawPanels(panels, { width: Math.max(320, marginLeft + 210), height: 56 + 26 * names.length });
}
