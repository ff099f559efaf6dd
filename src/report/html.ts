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

const RIGHT_TO_LEFT = String.raw`\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc`;
const RIGHT_TO_LEFT_WORDS = new RegExp(
  String.raw`[${RIGHT_TO_LEFT}](?:(?:[${RIGHT_TO_LEFT}\d _-]|\u200c)*[${RIGHT_TO_LEFT}\d])?`,
  "g",
);

/**
 * XML has no way to write control characters or lone surrogates, and one would break a whole SVG file. Words that
 * read right to left are isolated, or they would pull the numbers and brackets beside them into their own order.
 */
export function printable(text: string): string {
  return text
    .replace(/(?![\t\n\r])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[\u202a-\u202e\u2066-\u2069]/g, "")
    .replace(RIGHT_TO_LEFT_WORDS, "\u2067$&\u2069");
}

/** Each row's first `labels` cells are its headings. */
export function table(header: Content[], rows: Content[][], labels: number = 1): Markup {
  const heading = (cell: Content, column: number): Markup =>
    html`<th scope="col" class="${column < labels ? "label" : "value"}">${breakable(cell)}</th>`;
  const cellOf = (cell: Content, column: number): Markup =>
    column < labels ? html`<th scope="row" class="label">${breakable(cell)}</th>` : html`<td>${cell}</td>`;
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

/** Lets a long name wrap, so that it cannot push a table's last columns off the paper. */
export function breakable(content: Content): Content {
  if (typeof content !== "string") return content;
  return content.split(/([!-~]{18,})/).map((part, at) => {
    const pieces = at % 2 ? part.match(/.{1,11}[+:_/-]|.{1,12}/g)! : [part];
    return pieces.map((piece, index) => (index > 0 ? html`<wbr />${piece}` : piece));
  });
}
