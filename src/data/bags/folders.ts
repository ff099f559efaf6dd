// Rows that name a folder of one patient's cells, frames or tiles.
import { distinct } from "../../collections.js";
import { InputError } from "../../errors.js";
import { INFERRED_FROM } from "../groups/grouping.js";
import { isPersonsId } from "../groups/stems.js";
import { type Files, hasImageExtension, isStill, mayBeFilm, splitPath } from "../sources/files.js";
import { type Entry, inItsRow } from "../sources/listing.js";

/** Whether the samples can only be cases, so that training pools them unasked. */
export function namesCases(entries: Entry[]): boolean {
  return entries.some(({ folder, whole }) => folder !== undefined || whole !== undefined);
}

/** Puts an entry for each of its files in the place of a row that names a folder. `imagesIn` refuses an empty one. */
export async function openFolders(
  files: Files,
  entries: Entry[],
  imagesIn: (folder: string) => Promise<string[]>,
): Promise<Entry[]> {
  const folderRows = new Set<Entry>();
  for (const entry of entries) {
    const { path } = entry.sample.image;
    if (path !== "" && !hasImageExtension(path) && (await files.kind(path)) === "folder")
      folderRows.add(entry);
  }
  // Among rows of single pictures, a folder is a file name that was left out. Reading it will say so.
  const stills = entries.filter(({ sample }) => isStill(sample.image.path));
  if (folderRows.size === 0 || folderRows.size < stills.length) return entries;

  const open = async (entry: Entry): Promise<Entry[]> => {
    const { sample, problems } = entry;
    const folder = sample.image.path.replace(/(?<=.)[\\/]+$/, "");
    const paths = await imagesIn(folder).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
      problems.push(inItsRow(sample, error.message));
      return [];
    });
    if (paths.length === 0 && problems.length === 0)
      problems.push(inItsRow(sample, `${folder} holds only masks.`));
    if (problems.length > 0) return [{ ...entry, folder, unfound: [sample.image.path] }];
    return paths.map((path) => ({
      sample: { ...sample, image: { ...sample.image, path } },
      problems: [],
      folder,
    }));
  };
  const opened: Entry[][] = [];
  for (const entry of entries) opened.push(folderRows.has(entry) ? await open(entry) : [entry]);
  groupByFolder(opened.flat().filter(({ folder, sample }) => folder !== undefined && sample.group === ""));
  return opened.flat();
}

/**
 * Makes cases of the folders of files that no sheet lists. For a model whose cases were folders, a file belongs to the
 * one `depth` levels above it, but never to one above those that were `given`. For any other model, only pictures of no
 * known patient go by their folder. A name that says whose file it is always decides, and a slide or a video that was
 * given by its own name is a case by itself. Gives whether any group that had been found was replaced.
 */
export function takeFoldersAsCases(entries: Entry[], given: string[], depth?: number): boolean {
  const parentOf = (path: string): string => splitPath(splitPath(path)[0]).join("") || ".";
  const tops = new Set(given.map((path) => splitPath(path).join("")));
  const loose = entries.filter(({ sample: { origin, image, group, columns }, whole }) => {
    const isPicture = !whole && isStill(image.path) && !mayBeFilm(image.path);
    if (origin !== image.path || (columns?.[INFERRED_FROM] && isPersonsId(group))) return false;
    return depth === undefined ? isPicture && group === "" : isPicture || !tops.has(image.path);
  });
  const replaces = loose.some(({ sample }) => sample.group !== "");
  for (const entry of loose) {
    const { path } = entry.sample.image;
    entry.folder = parentOf(path);
    for (let level = 1; level < (depth ?? 1) && !tops.has(path) && !tops.has(entry.folder); level++)
      entry.folder = parentOf(entry.folder);
  }
  groupByFolder(loose);
  return replaces;
}

/** Names each group after its folder, with as many of the folders above it as tell them all apart. */
function groupByFolder(entries: Entry[]): void {
  const folders = distinct(entries.map(({ folder }) => folder!));
  const routes = folders.map((folder) => folder.split(/[\\/]+/).filter(Boolean));
  const namesAt = (depth: number): string[] => routes.map((route) => route.slice(-depth).join("/"));
  let depth = 1;
  while (distinct(namesAt(depth)).length < folders.length && routes.some(({ length }) => length > depth))
    depth++;
  const names = new Map(namesAt(depth).map((name, at) => [folders[at], name]));
  for (const entry of entries) {
    const { sample, folder } = entry;
    sample.group = entry.patientFolder = names.get(folder!)!;
    sample.columns = { ...sample.columns, [INFERRED_FROM]: "the folders" };
  }
}
