// A box that a sheet gives in four columns.
import { quoted } from "../../phrases.js";
import { wordsOf } from "../labels.js";
import { numberIn } from "../numbers.js";
import type { Row } from "./row.js";

/** What `box` is set to for whole images, whatever columns the sheet has. */
export const NO_BOX = "none";

type Form = "size" | "corners" | "centre";

const [LEFT, TOP, WIDTH, HEIGHT] = [
  /^(x[01]?|xmin|minx|left)$/,
  /^(y[01]?|ymin|miny|top)$/,
  /^w(idth)?$/,
  /^h(eight)?$/,
];
const FORMS: [Form, RegExp[]][] = [
  ["corners", [LEFT, TOP, /^(x2|xmax|maxx|right)$/, /^(y2|ymax|maxy|bottom)$/]],
  ["corners", [/^x0$/, /^y0$/, /^x1$/, /^y1$/]],
  ["centre", [/^(cx|xc|xcent(er|re)|cent(er|re)x)$/, /^(cy|yc|ycent(er|re)|cent(er|re)y)$/, WIDTH, HEIGHT]],
  ["size", [LEFT, TOP, WIDTH, HEIGHT]],
];

/** `x` for `Bbox [x` and for `roi_x (px)`. */
function sideOf(heading: string): string {
  return wordsOf(heading)
    .filter((word) => !/^(b|b?box|bb|bounding|roi|rect|crop|lesion|px|pixels?)$/.test(word))
    .join("");
}

/** Each way in which four of these headings make a box. */
export function boxesAmong(headings: string[]): string[][] {
  const found = FORMS.map(([form, sides]) => ({
    form,
    columns: sides.map((side) => headings.filter((heading) => side.test(sideOf(heading)))),
  })).filter(({ columns }) => columns.every((matches) => matches.length > 0));
  // Beside two corners, a width and a height are the image's, as in Pascal VOC.
  const hasCorners = found.some(({ form }) => form === "corners");
  return found
    .filter(({ form }) => !hasCorners || form !== "size")
    .flatMap(({ columns }) => {
      const ways = Math.max(...columns.map(({ length }) => length));
      return Array.from({ length: ways }, (_, way) => columns.map((matches) => matches[way] ?? matches[0]));
    });
}

/** The headings that `x,y,width,height` names. Undefined for a single heading. */
export function boxHeadings(named: string = ""): string[] | undefined {
  const headings = named.split(",");
  return headings.length === 4 ? headings : undefined;
}

/**
 * A row's four cells as one that holds `x,y,w,h`. Headings that say nothing else are taken to be in that order.
 * Empty if the cells all are, or if the row has a problem.
 */
export function joinBox(row: Row, columns: { heading: string; position: number }[]): string {
  const headings = columns.map(({ heading }) => heading);
  const reported = row.problems.length;
  const cells = columns.map(({ heading, position }) => row.optional(position, `column ${quoted(heading)}`));
  if (row.problems.length > reported || cells.every((cell) => cell === "")) return "";
  const numbers = cells.map(numberIn);
  const bad = numbers.indexOf(undefined);
  if (bad >= 0) {
    row.report(
      `the box's column ${quoted(headings[bad])} holds ${quoted(row.cell(columns[bad].position))}. Write a number of pixels, or leave all four empty.`,
    );
    return "";
  }
  const [a, b, c, d] = numbers as number[];
  const [form] = FORMS.find(([, sides]) => sides.every((side, at) => side.test(sideOf(headings[at])))) ?? [
    "size",
  ];
  const boxes = { size: [a, b, c, d], corners: [a, b, c - a, d - b], centre: [a - c / 2, b - d / 2, c, d] };
  return boxes[form].join();
}
