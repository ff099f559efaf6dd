// Observable Plot draws each panel. This sets panels side by side under a legend, as one SVG.
import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { html, Markup, printable } from "./html.js";

export interface Panel {
  title: string;
  plot: Plot.PlotOptions;
}

export interface Key {
  label: string;
  colour: string;
  /** A filled circle by default. A `ring` is an outline. */
  symbol?: Plot.SymbolName | "ring";
}

export interface Layout {
  width?: number;
  height?: number;
  legend?: Key[];
}

export const INK: string = "#222222";
export const FAINT: string = "#999999";

/** Okabe and Ito's colours, which colour-blind readers can tell apart. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#666666"];
const PAGE_WIDTH = 960;
const MARGINS = { marginTop: 10, marginRight: 16, marginBottom: 42, marginLeft: 52 };
const LINE = 22;
const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 12;
/** Generous, since text cannot be measured without a browser. */
const LETTER_WIDTH = 6.6;
/** Chinese, Japanese and Korean letters take about twice that. */
const WIDE_LETTER = /[\u2e80-\ud7af]/g;

export function colourOf(index: number): string {
  return COLOURS[index % COLOURS.length];
}

/** The text, cut to about that many pixels. Tables give it whole. */
export function fitted(text: string, width: number): string {
  const whole = printable(text);
  const letters = [...whole];
  const kept = Math.floor((letters.length * width) / widthOf(whole)) - 1;
  return widthOf(whole) > width ? `${letters.slice(0, kept).join("")}…` : whole;
}

export function widthOf(text: string): number {
  return Math.ceil(([...text].length + (text.match(WIDE_LETTER)?.length ?? 0)) * LETTER_WIDTH);
}

/** Markup that serves both inside a page and as a file. */
export function drawPanels(panels: Panel[], { width = 320, height = 280, legend = [] }: Layout): Markup {
  // A row may be a little too wide, since the page scales it down.
  const most = Math.max(1, Math.floor((1.25 * PAGE_WIDTH) / width));
  const rows = Math.ceil(panels.length / most);
  const columns = Math.ceil(panels.length / rows);
  const keys = placeKeys(legend);
  const top = (keys.at(-1)?.y ?? -LINE) + LINE;
  const wholeWidth = Math.max(columns * width, ...keys.map(({ right }) => right));
  const wholeHeight = top + rows * (LINE + height);

  const drawn = panels.map(({ title, plot }, at) => {
    const [x, y] = [(at % columns) * width, top + Math.floor(at / columns) * (LINE + height)];
    const options = { ...MARGINS, width, height, ...plot };
    const inner = width - options.marginLeft - options.marginRight;
    const centre = options.marginLeft + inner / 2;
    return html`<g transform="translate(${x} ${y})">
      <text x="${centre}" y="${LINE}" text-anchor="middle" font-weight="bold"
        >${fitted(title, inner + 2 * options.marginRight)}</text
      >
      <g transform="translate(0 ${LINE})">${draw(options)}</g>
    </g>`;
  });
  return html`<svg
    xmlns="http://www.w3.org/2000/svg"
    width="${wholeWidth}"
    height="${wholeHeight}"
    viewBox="0 0 ${wholeWidth} ${wholeHeight}"
    font-family="${FONT}"
    font-size="${FONT_SIZE}"
    color="${INK}"
  >
    <rect width="${wholeWidth}" height="${wholeHeight}" fill="white" />
    ${keys.length > 0 && drawLegend(keys, wholeWidth, top)} ${drawn}
  </svg>`;
}

/** A scale's options, with its label along the axis as journals set it. */
export function axis(label: string, options: Plot.ScaleOptions = {}): Plot.ScaleOptions {
  return { label, labelAnchor: "center", labelArrow: "none", ...options };
}

type PlacedKey = Key & { x: number; y: number; right: number };

function placeKeys(legend: Key[]): PlacedKey[] {
  let [x, y] = [0, 0];
  return legend.map((key) => {
    const label = fitted(key.label, PAGE_WIDTH / 2);
    const width = widthOf(label) + 32;
    if (x + width > PAGE_WIDTH) [x, y] = [0, y + LINE];
    x += width;
    return { ...key, label, x: x - width, y, right: x };
  });
}

function drawLegend(keys: PlacedKey[], width: number, height: number): Markup {
  const marks = keys.flatMap(({ label, colour, symbol, x, y }) => {
    const place = { frameAnchor: "top-left", dy: y + LINE / 2 } as const;
    const look = symbol === "ring" ? { stroke: colour, r: 6 } : { fill: colour, symbol, r: 4.5 };
    return [
      Plot.dot([0], { ...place, ...look, dx: x + 10 }),
      Plot.text([label], { ...place, dx: x + 21, lineAnchor: "middle" }),
    ];
  });
  return draw({ width, height, margin: 0, marks });
}

function draw(options: Plot.PlotOptions): Markup {
  const { document } = parseHTML("<html></html>");
  const svg = Plot.plot({ ...options, document });
  // As attributes, since drawing programs read little CSS.
  svg.querySelector("style")!.remove();
  svg.setAttribute("font-family", FONT);
  svg.setAttribute("font-size", String(FONT_SIZE));
  svg.setAttribute("overflow", "visible");
  return new Markup(svg.outerHTML);
}
