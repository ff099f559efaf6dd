// What a picked folder holds, so that the page can work out how to read it, or else knows what to ask.
import { distinct } from "../../../src/collections.js";
import { parseImageName } from "../../../src/data/dataset.js";
import { headingKey, nameKey, tidy } from "../../../src/data/labels.js";
import { isZip, splitPath, stemOf, walk } from "../../../src/data/sources/files.js";
import { type Column, type ColumnNames, COLUMNS } from "../../../src/data/tables/columns.js";
import { candidatesFor, certainOf } from "../../../src/data/tables/guess-columns.js";
import { HEADER_ROWS, readSheets } from "../../../src/data/tables/sheets.js";
import { type PickedFile, PickedFiles } from "../picked-files.js";

export interface SheetFacts {
  path: string;
  /** None if it cannot be read. Training on it then says why. */
  headings: string[];
  /** The first few, with a cell for each heading. */
  rows: string[][];
  rowCount: number;
  /** The columns that the workflows take unasked. */
  found: ColumnNames;
  /** The columns whose cells name files in the folder, or failing that its folders. */
  locators: Locator[];
}

export interface Locator {
  heading: string;
  /** Where to look, if the cells are names or ids and not paths. */
  root?: string;
}

export interface FolderContents {
  /** The likeliest to be the manifest for training comes first. */
  sheets: SheetFacts[];
  /** Those near the top. */
  folders: string[];
}

/** The folder that each file, and each folder, is in. The keys are names as sheets may write them. */
type Places = Record<"files" | "folders", Map<string, string>>;

const FOLDER_DEPTH = 2;
const ROWS_SHOWN = 4;
const ROWS_LOOKED_AT = 200;

function roleOf(heading: string): Column | undefined {
  return COLUMNS.find((role) => role !== "pair" && headingKey(role) === headingKey(heading));
}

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
  const places = placesOf(routes);
  const sheets: SheetFacts[] = [];
  for (const route of routes.toSorted((a, b) => a.length - b.length))
    if (/^(?!~\$).*\.(csv|tsv|xlsx)$/i.test(route.at(-1)!))
      sheets.push(await sheetAt(files, route.join("/"), places));
  return { sheets: sheets.sort((a, b) => rankOf(b) - rankOf(a)), folders: distinct(folders) };
}

/** A sheet that finds images beats one that does not, then one with labels, then one that is named for training. */
function rankOf({ path, found, locators }: SheetFacts): number {
  const name = splitPath(path)[1];
  const purpose = Number(/train/i.test(name)) - Number(/test|external/i.test(name));
  return 8 * Number(locators.length > 0) + 4 * Number("label" in found) + purpose;
}

function placesOf(routes: string[][]): Places {
  const places: Places = { files: new Map(), folders: new Map() };
  for (const route of routes) {
    const [top, name] = [route[0], route.at(-1)!];
    places.files.set(nameKey(name), top).set(nameKey(stemOf(name)), top);
    if (route.length > 2) places.folders.set(nameKey(route.at(-2)!), route.slice(0, -2).join("/"));
  }
  return places;
}

async function sheetAt(files: PickedFiles, path: string, places: Places): Promise<SheetFacts> {
  const [header = [], ...cells] = await files
    .read(path)
    .then((bytes) => rowsFromHeader(path, bytes))
    .catch(() => []);
  const headings = header.filter(Boolean);
  const rows = cells.filter((row) => row.some(Boolean));
  const standard = headings.filter(roleOf);
  const found = Object.fromEntries(standard.map((heading) => [roleOf(heading), heading])) as ColumnNames;
  const open = (["image", "label", "box"] as const).filter((role) => !found[role]);
  const table = { headings: header, rows: rows.map((cells) => ({ numbers: [], cells })) };
  const columns = header.map((_, at) => rows.slice(0, ROWS_LOOKED_AT).flatMap((row) => row[at] || []));
  return {
    path,
    headings,
    rows: rows
      .slice(0, ROWS_SHOWN)
      .map((row) => header.flatMap((heading, at) => (heading ? (row[at] ?? "") : []))),
    rowCount: rows.length,
    found: { ...certainOf(candidatesFor(open, table, standard)), ...found },
    locators: await locatorsAmong(header, columns, { files, folder: splitPath(path)[0], places }),
  };
}

async function locatorsAmong(
  headings: string[],
  columns: string[][],
  { files, folder, places }: { files: PickedFiles; folder: string; places: Places },
): Promise<Locator[]> {
  const [ofFiles, ofFolders]: Locator[][] = [[], []];
  for (const [at, heading] of headings.entries()) {
    const paths = columns[at].map((cell) => parseImageName(cell).path.replaceAll("\\", "/"));
    const mostly = (answers: unknown[]): boolean => answers.filter(Boolean).length > paths.length / 2;
    const kinds = await Promise.all(paths.map((path) => files.kind(folder + path).catch(() => undefined)));
    const [fileRoots, folderRoots] = [places.files, places.folders].map((known) =>
      paths.map((path) => known.get(nameKey(splitPath(path)[1]))),
    );
    if (!heading) continue;
    if (mostly(kinds.map((kind) => kind === "file"))) ofFiles.push({ heading });
    // A column of classes names folders too, but the same few again and again.
    else if (!mostly(distinct(paths))) continue;
    else if (mostly(fileRoots)) ofFiles.push({ heading, root: fileRoots.find(Boolean) });
    else if (mostly(kinds)) ofFolders.push({ heading });
    else if (mostly(folderRoots)) ofFolders.push({ heading, root: folderRoots.find(Boolean) });
  }
  return ofFiles.length > 0 ? ofFiles : ofFolders;
}

/** The header is the first row with two standard names, or else the first of the fullest. */
async function rowsFromHeader(path: string, bytes: Uint8Array): Promise<string[][]> {
  const filled = (cells: string[]): string[] => cells.map(tidy).filter(Boolean);
  const sheets = await readSheets(path, bytes, (cells) => filled(cells).length > 1);
  const starts = sheets.flatMap(({ rows }) =>
    rows.slice(0, HEADER_ROWS).map((cells, at) => ({ rows, at, names: filled(cells) })),
  );
  const { rows, at } =
    starts.find(({ names }) => names.filter(roleOf).length > 1) ??
    starts.sort((a, b) => b.names.length - a.names.length)[0];
  return rows.slice(at).map((cells) => cells.map(tidy));
}
