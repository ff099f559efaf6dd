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
const WORDS = String.raw`[${RIGHT_TO_LEFT}](?:(?:[${RIGHT_TO_LEFT}\d _-]|\u200c)*[${RIGHT_TO_LEFT}\d])?`;
/** Brackets round such words belong to the name. Brackets round anything else are the English sentence's. */
const BRACKETED = String.raw`\(${WORDS}\)|\[${WORDS}\]`;
const RIGHT_TO_LEFT_WORDS = new RegExp(String.raw`${WORDS}(?: ?(?:${BRACKETED})(?: ?${WORDS})?)*`, "g");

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

/** With more columns than this, a phone shows each row as a block. */
const MOST_NARROW_COLUMNS = 3;

/** Each row's first `labels` cells are its headings. Of two such columns, the first shows only where it changes. */
export function table(header: string[], rows: Content[][], labels: number = 1): Markup {
  const heading = (cell: string, column: number): Markup =>
    html`<th scope="col" class="${column < labels ? "label" : "value"}">${breakable(cell)}</th>`;
  const cellOf = (cell: Content, column: number, row: number): Markup => {
    if (column >= labels) return html`<td data-heading="${header[column]}">${cell}</td>`;
    const isRepeated = labels === 2 && column === 0 && cell === rows[row - 1]?.[0];
    return html`<th scope="row" class="label${isRepeated && " repeated"}">${breakable(cell)}</th>`;
  };
  const isWide = header.length > MOST_NARROW_COLUMNS && header.length > labels;
  return html`<div class="scrolls">
    <table class="${isWide && "wide"}">
      <thead>
        <tr>
          ${header.map(heading)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (cells, row) =>
            html`<tr>
              ${cells.map((cell, column) => cellOf(cell, column, row))}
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
