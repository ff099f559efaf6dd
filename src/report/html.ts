/** Markup that goes into a page as it is. Everything else is text. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | Content[];

/** A template that escapes every value but Markup. Lists are joined, and false and undefined left out. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.reduce((source, part, at) => source + sourceOf(values[at - 1]) + part));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  if (content === false || content === undefined) return "";
  return printable(String(content)).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** XML has no way to write control characters or lone surrogates, and one would break a whole SVG file. */
export function printable(text: string): string {
  return text.replace(/(?![\t\n\r])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd");
}

/** Each row's first `labels` cells are its headings. */
export function table(header: Content[], rows: Content[][], labels: number = 1): Markup {
  const heading = (cell: Content, column: number): Markup =>
    html`<th scope="col" class="${column < labels ? "label" : "value"}">${cell}</th>`;
  const cellOf = (cell: Content, column: number): Markup =>
    column < labels ? html`<th scope="row" class="label">${cell}</th>` : html`<td>${cell}</td>`;
  return html`<div class="scrolls">
    <table>
      <thead>
        <tr>
          ${header.map(heading)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (row) =>
            html`<tr>
              ${row.map(cellOf)}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}
