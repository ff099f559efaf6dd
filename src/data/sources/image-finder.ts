// Finds the files that a manifest names, and says what may have been meant by a name that finds none.
import { groupBy } from "../../collections.js";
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
}

export interface ImageFinder {
  find(written: string, suggest?: boolean): Promise<Found>;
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

function nearestIn(index: Map<string, string[]>, path: string): string[] {
  const stem = stemOf(splitPath(path)[1]);
  return index.get(nameKey(stem)) ?? index.get(nearMatch(stem, index.keys()) ?? "") ?? [];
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

  async find(written: string, suggest: boolean = true): Promise<Found> {
    if (written === "") return { path: "" };
    const local = withSlashes(written);
    const path = /^([a-z]:)?\//i.test(local) ? local : inFolder(this.folder, local);
    const respelled = await this.respelled(path);
    if (respelled) return { path: respelled };
    return {
      path,
      fault: suggest && this.suggestions++ < MOST_SUGGESTIONS ? await this.suggestion(path) : undefined,
    };
  }

  private async suggestion(path: string): Promise<string | undefined> {
    const folder = await this.respelled(splitPath(path)[0]);
    const beside = folder === undefined ? [] : [...(await this.namesIn(folder)).values()].flat();
    const neighbours = indexed(beside.filter(mayBeImage).map((name) => inFolder(folder!, name)));
    if (!this.below) {
      const routes = await walk(this.files, this.folder || ".", MOST_SEARCHED).catch(() => []);
      this.below = indexed(routes.map((route) => inFolder(this.folder, ...route)).filter(mayBeImage));
    }
    const name = nameKey(splitPath(path)[1]);
    const [namesake] = this.below.get(name) ?? [];
    if (namesake)
      return `${path} does not exist. Did you mean ${namesake}? With ${option("root", this.folder || ".")}, images are found by name at any depth.`;
    const [near] = [...nearestIn(neighbours, path), ...nearestIn(this.below, path)];
    return near && `${path} does not exist. Did you mean ${near}?`;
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

/** Takes each name as an id, a file's name or the end of a path, anywhere below one folder. */
export class IdFinder implements ImageFinder {
  private readonly index: Map<string, string[]>;
  private suggestions = 0;

  constructor(
    private readonly root: string,
    images: string[],
  ) {
    this.index = indexed(images);
  }

  find(written: string, suggest: boolean = true): Promise<Found> {
    const local = withSlashes(written);
    if (local === "") return Promise.resolve({ path: "" });
    const matches = this.matches(local);
    if (matches.length === 1) return Promise.resolve({ path: matches[0] });
    const path = inFolder(this.root, local);
    if (matches.length > 1) {
      const fault = `${quoted(written)} may be any of ${someOf(matches)}. Write more of its path, or narrow ${option("root")}.`;
      return Promise.resolve({ path, fault });
    }
    const [near] = suggest && this.suggestions++ < MOST_SUGGESTIONS ? nearestIn(this.index, local) : [];
    const fix = near ? `Did you mean ${near}?` : `Check the name, and ${option("root")}.`;
    return Promise.resolve({
      path,
      fault: `no image below ${this.root} is named ${quoted(written)}. ${fix}`,
    });
  }

  /** The files of that name whose folders agree best with those that are written. */
  private matches(local: string): string[] {
    const [folder, name] = splitPath(local);
    const namesakes = this.index.get(nameKey(name)) ?? [];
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
