// Observable Plot draws each panel. A figure is its panels under a legend: fixed in a file, and flowing in a page.
import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { html, Markup } from "./html.js";
import { shortLabels, widthOf } from "./labels.js";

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

export interface Figure {
  /** One SVG. */
  file: Markup;
  /** An SVG for each panel, so that a narrow page stacks them and need not shrink their text. */
  page: Markup;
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
const BOLD_WIDTH = 1.15;
/** A panel that would have to shrink further scrolls instead. */
const SMALLEST_SCALE = 0.8;

export function colourOf(index: number): string {
  return COLOURS[index % COLOURS.length];
}

export function drawPanels(panels: Panel[], { width = 320, height = 280, legend = [] }: Layout): Figure {
  const titles = shortLabels(
    panels.map(({ title }) => title),
    (width - 10) / BOLD_WIDTH,
  );
  const drawn = panels.map(({ plot }, at) => {
    const options = { ...MARGINS, width, height, ...plot };
    const centre = (options.marginLeft + width - options.marginRight) / 2;
    const x = Math.min(centre, width - (BOLD_WIDTH * widthOf(titles[at])) / 2);
    return html`<text x="${x}" y="${LINE}" text-anchor="middle" font-weight="bold">${titles[at]}</text>
      <g transform="translate(0 ${LINE})">${draw(options)}</g>`;
  });
  const size = { width, height: LINE + height };
  return { file: asOneSvg(drawn, size, legend), page: asFlowingPanels(drawn, size, legend) };
}

/** A scale's options, with its label along the axis as journals set it. */
export function axis(label: string, options: Plot.ScaleOptions = {}): Plot.ScaleOptions {
  return { label, labelAnchor: "center", labelArrow: "none", ...options };
}

type Size = { width: number; height: number };

function asOneSvg(panels: Markup[], { width, height }: Size, legend: Key[]): Markup {
  const rows = Math.ceil(panels.length / Math.max(1, Math.floor((1.25 * PAGE_WIDTH) / width)));
  const columns = Math.ceil(panels.length / rows);
  const keys = placeKeys(legend);
  const top = (keys.at(-1)?.y ?? -LINE) + LINE;
  const placed = (content: Markup, x: number, y: number): Markup =>
    html`<g transform="translate(${x} ${y})">${content}</g>`;
  return svg(
    { width: Math.max(columns * width, ...keys.map(({ right }) => right)), height: top + rows * height },
    keys.map(({ x, y, ...key }) =>
      placed(html`${drawSymbol(key)}<text x="${LINE}" y="15">${key.label}</text>`, x, y),
    ),
    panels.map((panel, at) => placed(panel, (at % columns) * width, top + Math.floor(at / columns) * height)),
  );
}

function asFlowingPanels(panels: Markup[], size: Size, legend: Key[]): Markup {
  const keys = legend.map((key) => html`<span>${drawSymbol(key)}${key.label}</span>`);
  const widths = `--width: ${size.width}px; --least: ${Math.ceil(SMALLEST_SCALE * size.width)}px`;
  return html`${keys.length > 0 && html`<div class="legend">${keys}</div>`}
    <div class="panels" style="${widths}">${panels.map((panel) => svg(size, [panel]))}</div>`;
}

function svg({ width, height }: Size, ...contents: Markup[][]): Markup {
  return html`<svg
    xmlns="http://www.w3.org/2000/svg"
    width="${width}"
    height="${height}"
    viewBox="0 0 ${width} ${height}"
    font-family="${FONT}"
    font-size="${FONT_SIZE}"
    color="${INK}"
  >
    <rect width="${width}" height="${height}" fill="white" />
    ${contents}
  </svg>`;
}

function placeKeys(legend: Key[]): (Key & { x: number; y: number; right: number })[] {
  const labels = shortLabels(
    legend.map(({ label }) => label),
    PAGE_WIDTH - 32,
  );
  let [x, y] = [0, 0];
  return legend.map((key, at) => {
    const width = widthOf(labels[at]) + 32;
    if (x > 0 && x + width > PAGE_WIDTH) [x, y] = [0, y + LINE];
    x += width;
    return { ...key, label: labels[at], x: x - width, y, right: x };
  });
}

function drawSymbol({ colour, symbol }: Key): Markup {
  const look = symbol === "ring" ? { stroke: colour, r: 6 } : { fill: colour, symbol, r: 4.5 };
  const marks = [Plot.dot([0], { frameAnchor: "middle", ...look })];
  return draw({ width: LINE, height: LINE, margin: 0, marks });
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
