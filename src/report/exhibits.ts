import { html, type Content, type Markup } from "./html.js";

export const FIGURES = [
  "differences",
  "roc",
  "confusion",
  "calibration",
  "loss",
  "loss-terms",
  "t-sne",
] as const;

type FigureName = (typeof FIGURES)[number];

/** Numbers and captions a page's figures and tables, and keeps each figure for its own file. */
export class Exhibits {
  readonly figures = new Map<FigureName, string>();
  private tables = 0;

  figure(name: FigureName, svg: Markup, caption: string): Markup {
    this.figures.set(name, `${svg.source}\n`);
    return html`<figure>
      ${svg}${captioned(`Figure ${this.figures.size}`, caption, `figures/${name}.svg`)}
    </figure>`;
  }

  /** `csv` names the table of `csvTables` that holds these values. */
  table(content: Content, caption: Content, csv?: string): Markup {
    return html`<figure>
      ${captioned(`Table ${++this.tables}`, caption, csv && `tables/${csv}.csv`)}${content}
    </figure>`;
  }
}

function captioned(number: string, caption: Content, file?: string): Markup {
  return html`<figcaption>
    <strong>${number}.</strong> ${caption} ${file && html`(<code>${file}</code>)`}
  </figcaption>`;
}
