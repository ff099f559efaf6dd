import { dot, line, plot, ruleY } from "@observablehq/plot";
import { element } from "../dom.js";

export interface Curve {
  name: string;
  /** One for each epoch so far. NaN where there is none. */
  values: number[];
}

/** Okabe and Ito's, which colour blindness keeps apart. */
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#666666"];
const MOST_TICKS = 6;

/** The `marked` epoch has a dot, and its values are those in the legend. */
export function drawCurves(
  holder: HTMLElement,
  curves: Curve[],
  { epochs, marked }: { epochs: number; marked: number },
): void {
  const legend = curves.map(({ name, values }, index) => {
    const value = values[marked - 1] ?? NaN;
    const entry = element("span", {}, Number.isNaN(value) ? name : `${name} ${value.toFixed(3)}`);
    entry.style.setProperty("--colour", COLOURS[index]);
    return entry;
  });
  const highest = Math.max(0, ...curves.flatMap(({ values }) => values.filter(Number.isFinite)));
  const chart = plot({
    width: holder.clientWidth || 400,
    height: 180,
    marginBottom: 34,
    marginLeft: 36,
    marginTop: 10,
    marginRight: 10,
    style: { fontSize: "11px", fontFamily: "inherit", color: "var(--faint-ink)" },
    ariaLabel: `${curves.map(({ name }) => name).join(", ")} by epoch`,
    x: {
      domain: [1, Math.max(2, epochs)],
      ticks: Math.min(MOST_TICKS, Math.max(1, epochs - 1)),
      tickFormat: "d",
      label: "epoch",
      labelArrow: "none",
    },
    y: { domain: [0, highest || 1], ticks: 4, grid: true, nice: true, tickSize: 0 },
    marks: [
      ruleY([0], { strokeOpacity: 0.5 }),
      curves.map(({ values }, index) => {
        const points = values.map((value, at) => [at + 1, value]).filter(([, value]) => !Number.isNaN(value));
        const colour = COLOURS[index];
        const dots = points.filter(([epoch]) => epoch === marked);
        return [line(points, { stroke: colour, strokeWidth: 2 }), dot(dots, { fill: colour, r: 4 })];
      }),
    ],
  });
  holder.replaceChildren(
    chart,
    element("div", { className: "row legend hint" }, `Epoch ${marked}:`, ...legend),
  );
}
