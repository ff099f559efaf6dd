// What each frame of a video adds to the log odds of a class.
import * as Plot from "@observablehq/plot";
import { axis, colourOf, drawPanels, FAINT, type Figure, type Layout } from "./panels.js";

export function timelineFigure(
  points: { time: number; evidence: number }[],
  title: string,
  layout: Layout,
): Figure {
  const plot = {
    x: axis("Seconds"),
    y: axis("Log odds", { ticks: 3, nice: true }),
    marks: [
      Plot.ruleY([0], { stroke: FAINT }),
      Plot.line(points, {
        x: "time",
        y: "evidence",
        stroke: colourOf(0),
        marker: points.length === 1 && "dot",
      }),
    ],
  };
  return drawPanels([{ title, plot }], layout);
}
