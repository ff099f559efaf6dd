import type { Sample } from "../../data/dataset.js";
import { encodeSampleTable } from "../../data/sample-table.js";
import { SAMPLES_FILE } from "../../records/run-record.js";
import type { Platform } from "../platform.js";
import { readJson } from "./json-files.js";

/** Hidden files, such as the lock and drafts, and the system's own. */
const IGNORED_FILE = /^(\.|Thumbs\.db$|desktop\.ini$)/;
/** Without this, a lone sample table is the user's own, such as a manifest from `check`. */
const BEGUN_MARK = ".lumengrad-begun";
const BEFORE_THE_RECORD = [SAMPLES_FILE, "features"];

/** A folder's files, by their names within it. */
export class Place {
  constructor(
    protected readonly platform: Platform,
    readonly path: string,
  ) {}

  /** The folder above, so that two runs side by side have the same record. */
  get home(): string {
    const { paths } = this.platform;
    return paths.dirname(paths.resolve(this.path));
  }

  pathOf(...names: string[]): string {
    return this.platform.paths.join(this.path, ...names);
  }

  async list(): Promise<string[]> {
    return (await this.platform.storage.list(this.path)).filter((name) => !IGNORED_FILE.test(name));
  }

  /** Whether it is empty, or has only what a job that was killed before it wrote its record had put there. */
  async holdsNoRecord(): Promise<boolean> {
    const names = await this.list();
    if (names.length === 0) return true;
    return names.every((name) => BEFORE_THE_RECORD.includes(name)) && this.exists(BEGUN_MARK);
  }

  /** Marks a folder that has no record yet as a job's, before anything else is written there. */
  async begin(): Promise<void> {
    if (await this.holdsNoRecord()) await this.write(BEGUN_MARK, "");
  }

  /** Writes a record's files, of which the sample table comes first. */
  async writeRecord(files: [name: string, text: string][]): Promise<void> {
    await this.begin();
    for (const [name, text] of files) await this.write(name, text);
    if (await this.exists(BEGUN_MARK)) await this.platform.storage.remove(this.pathOf(BEGUN_MARK));
  }

  exists(name: string): boolean | Promise<boolean> {
    return this.platform.storage.exists(this.pathOf(name));
  }

  read(name: string): Promise<Uint8Array> {
    return this.platform.storage.read(this.pathOf(name));
  }

  /** Nothing if there is no such file. */
  async readJson(name: string): Promise<unknown> {
    return (await this.exists(name)) ? readJson(this.platform.storage, this.pathOf(name)) : undefined;
  }

  write(name: string, content: Uint8Array | string): Promise<void> {
    return this.platform.storage.write(this.pathOf(name), content);
  }

  /** Those of these files that do not hold their text already. */
  async outdated(files: [name: string, text: string][]): Promise<[string, string][]> {
    const holds = async ([name, text]: [string, string]): Promise<boolean> =>
      (await this.exists(name)) && new TextDecoder().decode(await this.read(name)) === text;
    const isCurrent = await Promise.all(files.map(holds));
    return files.filter((_, at) => !isCurrent[at]);
  }

  /** A sample table whose paths lead to the images from this folder. */
  sampleTable(samples: Sample[]): string {
    const { resolve, relative, sep } = this.platform.paths;
    return encodeSampleTable(samples, (image) =>
      relative(resolve(this.path), resolve(image)).replaceAll(sep, "/"),
    );
  }
}
