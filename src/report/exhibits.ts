import type { FigureName } from "./files.js";
import { html, type Content, type Markup } from "./html.js";
import type { Figure } from "./panels.js";

/** Numbers and captions a page's figures and tables, and keeps each figure for its own file. */
export class Exhibits {
  readonly figures = new Map<FigureName, string>();
  private tables = 0;

  figure(name: FigureName, { file, page }: Figure, caption: string): Markup {
    this.figures.set(name, `${file.source}\n`);
    return html`<figure>
      ${page}${captioned(`Figure ${this.figures.size}`, caption, `figures/${name}.svg`)}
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
