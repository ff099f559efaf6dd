import type { FigureName } from "./files.js";
import { html, type Content, type Markup } from "./html.js";
import type { Figure } from "./panels.js";

const MOST_OPEN_ROWS = 12;

/** Numbers and captions a page's figures and tables, and keeps each figure for its own file. */
export class Exhibits {
  readonly figures = new Map<FigureName, string>();
  private tables = 0;

  figure(name: FigureName, { file, page }: Figure, caption: string): Markup {
    this.figures.set(name, `${file.source}\n`);
    const title = captioned(`Figure ${this.figures.size}`, caption, `figures/${name}.svg`);
    return html`<figure>
      ${page}
      <figcaption>${title}</figcaption>
    </figure>`;
  }

  /** `csv` names the table of `csvTables` that holds these values. A long table folds away under its caption. */
  table(content: Content, caption: Content, csv?: string): Markup {
    const title = captioned(`Table ${++this.tables}`, caption, csv && `tables/${csv}.csv`);
    const body = html`${content}`;
    return (body.source.match(/<tr>/g) ?? []).length > MOST_OPEN_ROWS
      ? html`<details class="long">
          <summary>${title}</summary>
          ${body}
        </details>`
      : html`<figure>
          <figcaption>${title}</figcaption>
          ${body}
        </figure>`;
  }
}

function captioned(number: string, caption: Content, file?: string): Markup {
  return html`<strong>${number}.</strong> ${caption} ${file && html`(<code>${file}</code>)`}`;
}
