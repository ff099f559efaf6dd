import { distinct } from "../../../src/collections.js";
import { headingKey, tidy } from "../../../src/data/labels.js";
import { walk } from "../../../src/data/sources/files.js";
import { COLUMNS } from "../../../src/data/tables/columns.js";
import { HEADER_ROWS, readSheets } from "../../../src/data/tables/sheets.js";
import { type PickedFile, PickedFiles } from "../picked-files.js";

export interface SheetFacts {
  path: string;
  /** None if it cannot be read. Training on it then says why. */
  headings: string[];
  /** Whether it has a column that is not read unless it is chosen. */
  spare: boolean;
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
    const headings = await headingsOf(path, await files.read(path)).catch(() => []);
    found.push({ path, headings, spare: !headings.every(isStandard) });
  }
  const rank = ({ path, headings }: SheetFacts): number =>
    2 * Number(headings.filter(isStandard).length > 1) + Number(/train[^/]*$/i.test(path));
  return found.sort((a, b) => rank(b) - rank(a));
}

/** The first row with two standard names, or else the first of the fullest. */
async function headingsOf(path: string, bytes: Uint8Array): Promise<string[]> {
  const filled = (cells: string[]): string[] => cells.map(tidy).filter(Boolean);
  const sheets = await readSheets(path, bytes, (cells) => filled(cells).length > 1);
  const rows = sheets.flatMap(({ rows }) => rows.slice(0, HEADER_ROWS).map(filled));
  return (
    rows.find((cells) => cells.filter(isStandard).length > 1) ??
    rows.sort((a, b) => b.length - a.length)[0] ??
    []
  );
}
