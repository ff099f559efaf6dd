// A report's files as outputs.
import { FIGURES, REPORT_FILE, TABLE_COLUMNS } from "../../report/files.js";
import { ANONYMOUS_NOTICE } from "../../report/notices.js";
import type { Paths } from "../platform.js";
import type { Output, OutputKind } from "./outputs.js";

/** What only a study's report has, and what only one with other data has. */
const OF_A_STUDY = /\/(folds|within-folds|seeds|differences|learning-curve|test-.*)\./;
const OF_OTHER_DATA = /\/external-/;

const PAGE: OutputKind = {
  title: "a report",
  recognises: (file) =>
    /^<!doctype html>\s*<html lang="en">[^]*<footer>Made by lumengrad [^<]*<\/footer>/.test(file.text()),
};

/** A drawing program that saves a figure writes the start of it in its own way. */
const FIGURE: OutputKind = {
  title: "a report's figure",
  recognises: (file) =>
    /^<svg\s+xmlns=\S+\s+width=[^>]* font-family="Helvetica, Arial, sans-serif"\s[^>]*>\s*<rect [^>]*fill="white" \/>/.test(
      file.text(),
    ),
};

/** An earlier release's table may have fewer columns. A spreadsheet that saves one no longer quotes all its text. */
function tableKind(columns: string): OutputKind {
  const known = [...columns.split(","), "seed"];
  return {
    title: "a report's table",
    recognises(file) {
      const [[first, ...others] = [], ...rows] = file.rows();
      return (
        first?.text === `\ufeff${known[0]}` &&
        others.every(({ text }) => known.includes(text)) &&
        rows.flat().every(({ text, quoted }) => quoted || /^'?-?([\d.e+-]*|NaN|Infinity)$/.test(text))
      );
    },
  };
}

const KINDS = new Map([
  ...FIGURES.map((name) => [`figures/${name}.svg`, FIGURE] as const),
  ...Object.entries(TABLE_COLUMNS).map(
    ([name, columns]) => [`tables/${name}.csv`, tableKind(columns)] as const,
  ),
  [REPORT_FILE, PAGE],
]);

/** `name` is the file's path in the report's folder, `out`. */
export function reportFile(paths: Paths, out: string, name: string): Output {
  return { path: paths.join(out, name), kind: KINDS.get(name)!, option: "out" };
}

export function anonymousReport(paths: Paths, out: string): Output {
  const recognises: OutputKind["recognises"] = (file) => file.text().includes(ANONYMOUS_NOTICE);
  return { ...reportFile(paths, out, REPORT_FILE), kind: { ...PAGE, recognises } };
}

/** Those that such a report may have. */
export function reportFiles(paths: Paths, out: string, of: { study: boolean; otherData: boolean }): Output[] {
  return [...KINDS.keys()]
    .filter((name) => (of.study || !OF_A_STUDY.test(name)) && (of.otherData || !OF_OTHER_DATA.test(name)))
    .map((name) => reportFile(paths, out, name));
}
