// Finds the files that a manifest names, and says what may have been meant by a name that finds none.
import { distinct, groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { quoted, someOf } from "../../phrases.js";
import { nameKey } from "../labels.js";
import { MOST_SUGGESTIONS, nearMatch } from "../near-match.js";
import { type Files, inFolder, mayBeImage, splitPath, stemOf, walk } from "./files.js";

export interface Found {
  /** As the disk spells it, or where it should be. */
  path: string;
  /** Set when more can be said of a missing file than reading it would say. */
  fault?: string;
  isMissing?: boolean;
}

/** Whether a row of the sheet has a file of this name, which is given without its extension. */
type IsListed = (stem: string) => boolean;

export interface ImageFinder {
  /** With `isListed`, a missing file's fault may say which was meant. */
  find(written: string, isListed?: IsListed): Promise<Found>;
}

/** A manifest may lie in a home folder, so the search for a missing image gives up after this many files. */
const MOST_SEARCHED = 200_000;

function withSlashes(written: string): string {
  return written.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
}

/** Files by their names, with and without the extension. */
function indexed(paths: string[]): Map<string, string[]> {
  const named = paths.flatMap((path) => {
    const name = splitPath(path)[1];
    return [...new Set([name, stemOf(name)])].map((key) => ({ key: nameKey(key), path }));
  });
  const byKey = groupBy(named, ({ key }) => key);
  return new Map(Array.from(byKey, ([key, files]) => [key, files.map(({ path }) => path)]));
}

function foldersOf(path: string): string[] {
  return splitPath(withSlashes(path))[0].split("/").filter(Boolean).map(nameKey);
}

/**
 * The one file that has this name, or another spelling of it, in the same place. Patients' folders often hold files
 * of one name, so the two paths may differ only in folders in front, and none that is written and numbered is dropped.
 */
function meantBy(
  written: string,
  index: Map<string, string[]>,
  top: string,
  isListed: IsListed,
): string | undefined {
  const stem = nameKey(stemOf(splitPath(written)[1]));
  const stems = (): string[] => [...index.keys()].filter((name) => name === stemOf(name));
  const near = index.has(stem) ? stem : nearMatch(stem, stems());
  if (near === undefined || (near !== stem && isListed(near))) return undefined;
  const wanted = foldersOf(written);
  const files = index.get(near)!.filter((path) => {
    const folders = foldersOf(path.slice(top.length));
    const shared = Math.min(wanted.length, folders.length);
    if (shared === 0) return wanted.length === 0 ? index.get(near)!.length === 1 : !/\d/.test(wanted.at(-1)!);
    return wanted.slice(-shared).join("/") === folders.slice(-shared).join("/");
  });
  return files.length === 1 ? files[0] : undefined;
}

/** Takes each name as a path from the manifest's folder, whichever system it was written on. */
export class PathFinder implements ImageFinder {
  private readonly namesByFolder = new Map<string, Map<string, string[]>>();
  private below?: Map<string, string[]>;
  private suggestions = 0;

  constructor(
    private readonly files: Files,
    private readonly folder: string,
  ) {}

  async find(written: string, isListed?: IsListed): Promise<Found> {
    if (written === "") return { path: "" };
    const local = withSlashes(written);
    const path = /^([a-z]:)?\//i.test(local) ? local : inFolder(this.folder, local);
    const respelled = await this.respelled(path);
    if (respelled) return { path: respelled };
    const suggests = isListed && this.suggestions++ < MOST_SUGGESTIONS;
    return {
      path,
      isMissing: true,
      fault: suggests ? await this.suggestion(local, path, isListed) : undefined,
    };
  }

  private async suggestion(local: string, path: string, isListed: IsListed): Promise<string | undefined> {
    const folder = await this.respelled(splitPath(path)[0]);
    const beside = folder === undefined ? [] : [...(await this.namesIn(folder)).values()].flat();
    const neighbours = indexed(beside.filter(mayBeImage).map((name) => inFolder(folder!, name)));
    const neighbour = meantBy(path, neighbours, "", isListed);
    if (neighbour) return `${path} does not exist. Did you mean ${neighbour}?`;
    if (!this.below) {
      const routes = await walk(this.files, this.folder || ".", MOST_SEARCHED).catch(() => []);
      this.below = indexed(routes.map((route) => inFolder(this.folder, ...route)).filter(mayBeImage));
    }
    const elsewhere = meantBy(local, this.below, this.folder, isListed);
    return (
      elsewhere &&
      `${path} does not exist. Did you mean ${elsewhere}? With ${option("root", this.folder || ".")}, images are found by name at any depth.`
    );
  }

  // Windows and macOS overlook letter case, and macOS how accents are composed. Linux overlooks neither.
  private async respelled(path: string): Promise<string | undefined> {
    if (path === "" || (await this.files.kind(path))) return path;
    const [writtenFolder, name] = splitPath(path);
    const folder = await this.respelled(writtenFolder);
    if (folder === undefined) return undefined;
    const alike = (await this.namesIn(folder)).get(nameKey(name)) ?? [];
    const matches = alike.length > 1 ? alike.filter((each) => each.normalize() === name.normalize()) : alike;
    return matches.length === 1 ? inFolder(folder, matches[0]) : undefined;
  }

  private async namesIn(folder: string): Promise<Map<string, string[]>> {
    let names = this.namesByFolder.get(folder);
    if (!names) {
      // A folder that cannot be listed is reported when the file in it is read.
      const entries = await this.files.list(folder || ".").catch(() => []);
      names = groupBy(
        entries.map(({ name }) => name),
        nameKey,
      );
      this.namesByFolder.set(folder, names);
    }
    return names;
  }
}

/** Takes each name as an id, a file's or a folder's name or the end of a path, anywhere below one folder. */
export class IdFinder implements ImageFinder {
  private readonly index: Map<string, string[]>;
  private readonly folders: Map<string, string[]>;
  private suggestions = 0;

  constructor(
    private readonly root: string,
    images: string[],
  ) {
    this.index = indexed(images);
    const top = inFolder(root);
    const folders = distinct(images.map((path) => splitPath(path.slice(top.length))[0])).flatMap((route) =>
      Array.from(route.matchAll(/\//g), ({ index }) => top + route.slice(0, index)),
    );
    this.folders = groupBy(distinct(folders), (path) => nameKey(splitPath(path)[1]));
  }

  find(written: string, isListed?: IsListed): Promise<Found> {
    const local = withSlashes(written);
    if (local === "") return Promise.resolve({ path: "" });
    const matches = this.filesOrFolders(local);
    if (matches.length === 1) return Promise.resolve({ path: matches[0] });
    const path = inFolder(this.root, local);
    if (matches.length > 1) {
      const fault = `${quoted(written)} may be any of ${someOf(matches)}. Write more of its path, or narrow ${option("root")}.`;
      return Promise.resolve({ path, fault });
    }
    const near =
      isListed && this.suggestions++ < MOST_SUGGESTIONS && meantBy(local, this.index, this.root, isListed);
    const fix = near ? `Did you mean ${near}?` : `Check the name, and ${option("root")}.`;
    return Promise.resolve({
      path,
      isMissing: true,
      fault: `no image below ${this.root} is named ${quoted(written)}. ${fix}`,
    });
  }

  /** One file of that name comes before a folder, unless it is in a neighbouring folder, as patient 3's 12.jpg is to 12/. */
  private filesOrFolders(local: string): string[] {
    const [files, folders] = [this.index, this.folders].map((index) => this.matches(local, index));
    const parentOf = (path: string): string => splitPath(path)[0];
    const isAnothers = (file: string): boolean =>
      folders.some(
        (folder) =>
          parentOf(file).startsWith(parentOf(folder)) &&
          parentOf(file) !== parentOf(folder) &&
          !file.startsWith(`${folder}/`),
      );
    return folders.length === 0 || (files.length === 1 && !isAnothers(files[0])) ? files : folders;
  }

  /** Those of that name whose folders agree best with the ones that are written. */
  private matches(local: string, index: Map<string, string[]>): string[] {
    const [folder, name] = splitPath(local);
    const namesakes = index.get(nameKey(name)) ?? [];
    if (folder === "") return namesakes;
    const wanted = nameKey(`/${folder}`);
    const folderOf = (path: string): string =>
      nameKey(`/${withSlashes(splitPath(path.slice(inFolder(this.root).length))[0])}`);
    const exact = namesakes.filter((path) => folderOf(path) === wanted);
    if (exact.length > 0) return exact;
    // A path from another computer has more folders in front, and a partial one has fewer.
    return namesakes.filter((path) => folderOf(path).endsWith(wanted) || wanted.endsWith(folderOf(path)));
  }
}
