import { distinct } from "../../../src/collections.js";
import { headingKey, tidy } from "../../../src/data/labels.js";
import { isZip, walk } from "../../../src/data/sources/files.js";
import { type ColumnNames, COLUMNS } from "../../../src/data/tables/columns.js";
import { candidatesFor, certainOf } from "../../../src/data/tables/guess-columns.js";
import { HEADER_ROWS, readSheets } from "../../../src/data/tables/sheets.js";
import type { Table } from "../../../src/data/tables/table.js";
import { type PickedFile, PickedFiles } from "../picked-files.js";

export interface SheetFacts {
  path: string;
  /** None if it cannot be read. Training on it then says why. */
  headings: string[];
  /** Whether it has a column that is not read unless it is chosen. */
  spare: boolean;
  /** The columns that the command line would take unasked, though their headings are not the usual ones. */
  guessed: ColumnNames;
}

export interface FolderContents {
  /** The likeliest to be the manifest for training comes first. */
  sheets: SheetFacts[];
  /** Those near the top. */
  folders: string[];
}

const FOLDER_DEPTH = 2;

const isStandard = (heading: string): boolean =>
  COLUMNS.some((role) => headingKey(role) === headingKey(heading) && !["split", "pair"].includes(role));

export async function contentsOf(picked: PickedFile[]): Promise<FolderContents> {
  const files = new PickedFiles(picked);
  const routes = await walk(files, "");
  const zips = routes.filter((route) => route.length <= FOLDER_DEPTH && isZip(route.at(-1)!));
  for (const zip of zips) {
    // One that cannot be listed is still offered, and choosing it says why.
    const inside = await walk(files, zip.join("/")).catch(() => [[""]]);
    for (const route of inside) routes.push([...zip, ...route]);
  }
  const folders = routes.flatMap((route) =>
    route
      .slice(1, -1)
      .slice(0, FOLDER_DEPTH)
      .map((_, depth) => route.slice(0, depth + 2).join("/")),
  );
  const sheets = routes.filter((route) => /^(?!~\$).*\.(csv|tsv|xlsx)$/i.test(route.at(-1)!));
  return { sheets: await sheetsAt(files, sheets), folders: distinct(folders) };
}

async function sheetsAt(files: PickedFiles, routes: string[][]): Promise<SheetFacts[]> {
  const found: SheetFacts[] = [];
  for (const path of routes.sort((a, b) => a.length - b.length).map((route) => route.join("/"))) {
    const table = await files
      .read(path)
      .then((bytes) => tableIn(path, bytes))
      .catch(() => ({ headings: [], rows: [] }));
    const headings = table.headings.filter(Boolean);
    const guessed = certainOf(candidatesFor(["image", "label", "box"], table, headings.filter(isStandard)));
    found.push({ path, headings, spare: !headings.every(isStandard), guessed });
  }
  const rank = ({ path, headings }: SheetFacts): number =>
    2 * Number(headings.filter(isStandard).length > 1) + Number(/train[^/]*$/i.test(path));
  return found.sort((a, b) => rank(b) - rank(a));
}

/** Its header is the first row with two standard names, or else the first of the fullest. */
async function tableIn(path: string, bytes: Uint8Array): Promise<Pick<Table, "headings" | "rows">> {
  const filled = (cells: string[]): string[] => cells.map(tidy).filter(Boolean);
  const sheets = await readSheets(path, bytes, (cells) => filled(cells).length > 1);
  const starts = sheets.flatMap(({ rows }) =>
    rows.slice(0, HEADER_ROWS).map((cells, at) => ({ rows, at, names: filled(cells) })),
  );
  const { rows, at } =
    starts.find(({ names }) => names.filter(isStandard).length > 1) ??
    starts.sort((a, b) => b.names.length - a.names.length)[0];
  return { headings: rows[at].map(tidy), rows: rows.slice(at + 1).map((cells) => ({ numbers: [], cells })) };
}
