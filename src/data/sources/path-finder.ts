import { groupBy } from "../../collections.js";
import { type Files, inFolder, splitPath } from "./files.js";
import { nameKey } from "../labels.js";

/** Finds the files that a manifest names, whichever system it was written on. */
export class PathFinder {
  private readonly namesByFolder = new Map<string, Map<string, string[]>>();

  constructor(
    private readonly files: Files,
    private readonly manifestFolder: string,
  ) {}

  /** The file's path as the disk spells it, or where it should be when it is missing. */
  async find(written: string): Promise<string> {
    const path = written.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
    const expected = /^([a-z]:)?\//i.test(path) ? path : inFolder(this.manifestFolder, path);
    return (await this.respelled(expected)) ?? expected;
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
