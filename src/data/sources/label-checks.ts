// Labels that a sheet may hold and that are no classes: several findings in one cell, measurements, and "NA".
import { distinct } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import { asArgument } from "../arguments.js";
import { nameKey } from "../labels.js";
import { NO_VALUE } from "../tables/row.js";
import type { Entry } from "./listing.js";

/** A number, perhaps with a short unit: `7,46`, `12.5 mm`, `40%`. */
const QUANTITY = /^[<>]?[+-]?\d[\d.,]*(e[+-]?\d+)? ?[\p{L}%/²³]{0,6}$/iu;

const NAME = /^[\p{L}\p{M}\p{N} _.,()/+-]+$/u;
const PYTHON_LIST = /^\[['"].+['"], *['"].+['"]\]$/;

/** Gives each row that has such a label the same problem. The `chosen` labels are classes on the user's word. */
export function refuseNonClasses(entries: Entry[], chosen: string[]): void {
  const exempt = new Set(["", ...chosen].map(nameKey));
  const rows = entries.filter(
    ({ sample }) => sample.origin !== sample.image.path && !exempt.has(nameKey(sample.label)),
  );
  const labels = distinct(rows.map(({ sample }) => sample.label));
  const measured = explainMeasurement(rows, labels);
  if (measured) {
    for (const { problems } of rows) problems.push(measured);
    return;
  }
  refuseMissingValues(rows, labels);
  const known = new Set(entries.map(({ sample }) => nameKey(sample.label)));
  const combined = new Set(labels.filter((label) => namesSeveral(label, known)));
  const affected = rows.filter(({ sample }) => combined.has(sample.label));
  if (affected.length === 0) return;
  const [first] = combined;
  const problem =
    `${affected[0].sample.origin}: the label ${quoted(first)} names several findings, and a sample has one class. ` +
    `That is so in ${counted(affected.length, "row")}: ${someOf([...combined].map(quoted))}. ` +
    `Leave each out with ${option("mapLabel", asArgument(`${first}=`))}, or give it a class with ${option("mapLabel", asArgument(`${first}=NAME`))}.`;
  for (const { problems } of affected) problems.push(problem);
}

/** `NA` is how R writes a missing value, and may also stand for "non-adenoma". Beside `+`, a dash is negative. */
function refuseMissingValues(rows: Entry[], labels: string[]): void {
  const hasSigns = labels.some((label) => label.includes("+"));
  for (const label of labels.filter((each) => NO_VALUE.test(each) && !(hasSigns && /^[-–—]$/.test(each)))) {
    const affected = rows.filter(({ sample }) => sample.label === label);
    const problem =
      `${affected[0].sample.origin}: the label ${quoted(label)}, in ${counted(affected.length, "row")}, may mean that the class is not known. ` +
      "Give the same command again with one of:" +
      `\n    ${option("mapLabel", asArgument(`${label}=`))}  to leave those rows out` +
      `\n    ${option("mapLabel", asArgument(`${label}=${label}`))}  if it is a class`;
    for (const { problems } of affected) problems.push(problem);
  }
}

/** A bar or a semicolon between names parts findings. A comma and the like may be within one, as in "adenoma, tubular". */
function namesSeveral(label: string, known: Set<string>): boolean {
  const partsBy = (separator: RegExp): string[] => label.split(separator).map(nameKey).filter(Boolean);
  const findings = partsBy(/[|;]/);
  if (findings.length > 1 && findings.every((part) => known.has(part) || NAME.test(part))) return true;
  if (PYTHON_LIST.test(label)) return true;
  return [/[,+/&]|\band\b/i, / /]
    .map(partsBy)
    .some((parts) => distinct(parts).length > 1 && parts.every((part) => known.has(part)));
}

function explainMeasurement(rows: Entry[], labels: string[]): string | undefined {
  const quantities = labels.filter((label) => QUANTITY.test(label));
  const isNumeric = quantities.length >= 0.9 * labels.length;
  // A patient's one measurement may be written beside each of their images.
  const patients = distinct(rows.map(({ sample }) => sample.group || sample)).length;
  const hasFractions = quantities.some((label) => /[.,]\d*[1-9]/.test(label));
  const areClassNumbers = quantities.every((label) => /^\d+$/.test(label) && Number(label) <= labels.length);
  const [fewest, share] = !isNumeric || areClassNumbers ? [20, 0.8] : [hasFractions ? 5 : 8, 0.5];
  const isCrowded =
    labels.length >= Math.max(fewest, share * (isNumeric && !areClassNumbers ? patients : rows.length));
  if (!isCrowded && !(isNumeric && hasFractions && labels.length > 20)) return undefined;
  const [kind, fix] = isNumeric
    ? ["a measurement", "Add a column that puts the values in a few ranges, or use another"]
    : ["an id or free text", "Use a column of classes"];
  return (
    `${rows[0].sample.origin} and below: the label is ${kind} and not a class, with ${labels.length} values in ` +
    `${counted(rows.length, "row")}: ${someOf(labels.map(quoted))}. ${fix}, with ${option("column", "label=NAME")}.`
  );
}
