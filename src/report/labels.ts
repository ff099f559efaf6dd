// Users' names, cut to fit a figure.
import { printable } from "./html.js";

/** Generous, since text cannot be measured without a browser. */
const LETTER_WIDTH = 6.6;
/** Chinese, Japanese and Korean letters take about twice that. */
const WIDE_LETTER = /[\u2e80-\ud7af]/g;

export function widthOf(text: string): number {
  return Math.ceil(([...text].length + (text.match(WIDE_LETTER)?.length ?? 0)) * LETTER_WIDTH);
}

export function allFit(names: string[], width: number): boolean {
  return names.every((name) => widthOf(name) <= width);
}

/** If any name must be cut, all are numbered in order, so that no two read alike. */
export function shortLabels(names: string[], width: number): string[] {
  const numbered = names.length > 1 && !allFit(names, width);
  return names.map((name, at) => printable(fitted(numbered ? `${at + 1}. ${name}` : name, width)));
}

/** The middle goes, since names that begin alike often differ at the end. */
function fitted(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const letters = [...text];
  const half = Math.floor(((letters.length * width) / widthOf(text) - 1) / 2);
  return `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}
