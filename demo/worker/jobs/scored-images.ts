// Reads back a sheet of predictions that a workflow wrote, for the page's curve and its mistakes.
import { parse } from "csv-parse/browser/esm/sync";
import { classIndices } from "../../../src/data/labels.js";
import type { GroupedCase } from "../../../src/evaluate/cases.js";
import { browserStorage } from "../storage.js";
import { folderOf, readRun } from "./runs.js";

/** `label`, `predicted` and `probabilities` follow one list of classes. */
export interface ScoredImage extends GroupedCase {
  image: string;
  predicted: number;
}

/** Of a study with several seeds, those of the first. */
export async function scoredImages(
  id: string,
  { file, variant, classes }: { file: string; variant: string; classes: string[] },
): Promise<ScoredImage[]> {
  const text = new TextDecoder().decode(await browserStorage.read(`${folderOf(await readRun(id))}/${file}`));
  // The sheet has a mark in front of any text that a spreadsheet would take for a formula.
  const cast = (cell: string): string => cell.replace(/^'(?=[=+\-@\t\r])/, "");
  const all = parse<Record<string, string>>(text, { columns: true, cast });
  const rows = all.filter((row) => (row.variant ?? variant) === variant && row.seed === all[0].seed);
  const [labels, answers] = ["label", "predicted"].map((column) =>
    classIndices(
      rows.map((row) => row[column]),
      classes,
    ),
  );
  return rows.map((row, at) => ({
    image: row.image,
    group: row.group,
    label: labels[at],
    predicted: answers[at],
    probabilities: classes.map((name) => Number(row[`p_${name}`])),
  }));
}
