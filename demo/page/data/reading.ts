// A picked folder, and how it is read. What can be worked out is, and the rest becomes a question.
import { type Signal, signal } from "@preact/signals";
import { distinct } from "../../../src/collections.js";
import { isZip } from "../../../src/data/sources/files.js";
import type { Column, ColumnNames } from "../../../src/data/tables/columns.js";
import type { FolderContents, Locator, SheetFacts } from "../../worker/jobs/folder-contents.js";
import type { DataChoice } from "../../worker/jobs/requests.js";
import type { Bound, Choice } from "../ui/controls.js";
import { type Folder, withinFolder } from "./folder.js";

export class FolderReading {
  readonly choice: Signal<DataChoice>;

  /** Data that is `like` other data starts with its columns and its classes' names. */
  constructor(
    readonly folder: Folder,
    readonly contents: FolderContents,
    private readonly like?: DataChoice,
  ) {
    const { sheets, folders } = contents;
    const sheet = sheets.find(({ found, locators }) => locators.length > 0 || found.image);
    const zip = folder.files.length === 1 ? folders.find(isZip) : undefined;
    this.choice = signal(this.choiceFrom(sheet?.path ?? zip ?? folder.name));
  }

  /** Answers about one sheet mean nothing for another, so they go when it does. */
  choiceFrom(path: string): DataChoice {
    const { found = {}, locators = [], headings = [] } = this.sheetAt(path) ?? {};
    const known = Object.entries(this.like?.column ?? {}).filter(([, heading]) => headings.includes(heading));
    const column: ColumnNames = Object.fromEntries(known);
    if (!found.image && locators.length === 1) column.image ??= locators[0].heading;
    // The workflow knows a header by its image and its label together, so with one to be named, both are.
    if (!found.image && found.label) column.label ??= found.label;
    return {
      data: [path],
      column: Object.keys(column).length > 0 ? column : undefined,
      root: locators.find(({ heading }) => heading === (column.image ?? found.image))?.root,
      mapLabel: this.like?.mapLabel,
    };
  }

  /** The sheet that it is read from, and then those that are joined to it. None, if it is read by its folders. */
  get sheets(): SheetFacts[] {
    const { data, join = [] } = this.choice.value;
    return [data[0], ...join].flatMap((path) => this.sheetAt(path) ?? []);
  }

  get headings(): string[] {
    return distinct(this.sheets.flatMap(({ headings }) => headings));
  }

  get found(): ColumnNames {
    return this.sheets.reduceRight<ColumnNames>((all, { found }) => ({ ...all, ...found }), {});
  }

  /** The roles that must be asked about, whether or not they have been answered since. */
  get doubts(): Column[] {
    const { found, headings, sheets } = this;
    if (headings.length === 0) return [];
    const asked = {
      image: !found.image && sheets[0].locators.length !== 1,
      label: !found.label,
      paired: !found.paired && this.otherLocators().length > (found.image ? 0 : 1),
    };
    return (["image", "label", "paired"] as const).filter((role) => asked[role]);
  }

  /** Whether enough is known to read it. */
  get isAnswered(): boolean {
    const { column = {}, oneHot = [], maskLabel } = this.choice.value;
    const answered: Partial<Record<Column, unknown>> = {
      image: column.image,
      label: column.label ?? maskLabel ?? oneHot[0],
      paired: true,
    };
    return this.doubts.every((role) => answered[role]);
  }

  column(role: Column): Bound<string> {
    const { choice } = this;
    const onChange = (heading: string | undefined): void => {
      const { [role]: earlier, ...others } = choice.value.column ?? {};
      const column = heading === undefined ? others : { ...others, [role]: heading };
      const locator = role === "image" && this.sheets[0].locators.find((each) => each.heading === heading);
      choice.value = { ...choice.value, column, ...(locator && { root: locator.root }) };
    };
    return { name: `column-${role}`, value: choice.value.column?.[role], onChange };
  }

  /** The sheets, and then the folders that may hold a folder for each class. */
  sources(): [path: string, text: string][] {
    const { sheets, folders } = this.contents;
    const parents = folders.filter(
      (folder) => isZip(folder) || folders.some((other) => other.startsWith(`${folder}/`)),
    );
    return [
      ...sheets.map(({ path }) => byItsPath(path)),
      [this.folder.name, "the folders' names"],
      ...parents.map((path): [string, string] => [path, `the folders in ${withinFolder(path)}`]),
    ];
  }

  /** The sheets that it is not read from. */
  spareSheets(): SheetFacts[] {
    const { data, join = [] } = this.choice.value;
    return this.contents.sheets.filter(({ path }) => ![...data, ...join].includes(path));
  }

  private otherLocators(): Locator[] {
    return this.sheets[0].locators.filter(({ heading }) => !Object.values(this.found).includes(heading));
  }

  private sheetAt(path: string): SheetFacts | undefined {
    return this.contents.sheets.find((sheet) => sheet.path === path);
  }
}

export function byItsPath(path: string): Exclude<Choice, string> {
  return [path, withinFolder(path)];
}
