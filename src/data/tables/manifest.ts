import { InputError } from "../../errors.js";
import { parseBox } from "../images/boxes.js";
import { distinct } from "../../collections.js";
import { type Column, readTable, type Table, UNDECODABLE } from "./columns.js";
import type { ImageSource, Modality, Sample } from "../dataset.js";
import { type Files, splitPath } from "../sources/files.js";
import type { Reading } from "../reading.js";
import { tidy } from "../labels.js";
import type { Entry, Listing } from "../sources/listing.js";
import { PathFinder } from "../sources/path-finder.js";
import { quoted, someOf } from "../../phrases.js";

export interface ManifestOptions extends Reading {
  modalities: Modality[];
}

/** Of the columns that are read. Linux allows no longer path. */
const LONGEST_CELL = 4096;

/** How R, pandas, databases and people write that there is no value. */
const NO_VALUE = /^(n\/?a|nan|null|\\N|[-–—?])$/i;
const FORMULA_ERROR = /^#(N\/A|[A-Z/0]+[!?])$/;

/** A further line, within a cell, that has both a separator and an image's name. */
const SWALLOWED_ROW = /[\r\n](?=.*[,;\t|]).*\.(png|jpe?g|bmp|tiff?|webp)\b/i;

export async function readManifest(files: Files, path: string, options: ManifestOptions): Promise<Listing> {
  const table = await readTable(path, await files.read(path), options.columns ?? {});
  if (table.rows.length === 0)
    throw new InputError(`${table.name} has no rows below its header. Add one for each image.`);
  if (!options.modalities.includes("image") && !table.positions.has("paired")) {
    throw new InputError(
      `${table.name} has no column named "paired". Its columns are ${table.headings.map(quoted).join(", ")}. ` +
        "Say which to use with --column paired=NAME, or use --modality image.",
    );
  }
  const finder = new PathFinder(files, splitPath(path)[0]);
  const entries: Entry[] = [];
  for (const { number, cells } of table.rows) {
    entries.push(await new Row(table, number, cells, finder).entry(options.modalities));
  }
  return { entries, passedOver: 0, problems: [], warnings: warningsFor(table, entries) };
}

/** Turns one row into a sample, noting everything that is wrong with it. */
class Row {
  private readonly origin: string;
  private readonly problems: string[] = [];

  constructor(
    private readonly table: Table,
    number: number,
    private readonly cells: string[],
    private readonly finder: PathFinder,
  ) {
    this.origin = `${table.name}, row ${number}`;
  }

  async entry(modalities: Modality[]): Promise<Entry> {
    const sample: Sample = { image: { path: "" }, label: "", group: "", origin: this.origin };
    if (!this.linesUpWithHeader()) return { sample, problems: this.problems };

    sample.image = modalities.includes("image")
      ? await this.source(this.required("image", "Fill in its file name, or delete the row."), "box")
      : { path: await this.finder.find(this.cell("image").slice(0, LONGEST_CELL)) };
    sample.label = tidy(this.required("label", "Fill in its class, or delete the row."));
    if (this.table.positions.has("group")) {
      sample.group = tidy(
        this.required("group", "Fill in its patient or lesion; merged cells count only once."),
      );
    }
    const read = [...this.table.positions.values()];
    const others = [...this.table.headings.entries()].filter(
      ([at, heading]) => heading && !read.includes(at),
    );
    if (others.length > 0)
      sample.columns = Object.fromEntries(
        others.map(([at, heading]) => [heading, tidy(this.cells[at] ?? "")]),
      );
    if (modalities.includes("paired")) {
      const paired = this.optional("paired");
      if (paired !== "") sample.paired = await this.source(paired, "paired_box");
      else if (this.optional("paired_box") !== "")
        this.report("it has a paired_box but no paired image. Fill in both or neither.");
    }
    return { sample, problems: this.problems };
  }

  private linesUpWithHeader(): boolean {
    const { length } = this.table.headings;
    if (this.cells.slice(length).some((cell) => tidy(cell) !== "")) {
      this.report(
        `it has ${this.cells.length} cells and the header has ${length}. ` +
          'Put quotation marks around a cell that holds the separator, as in "10,20,64,48".',
      );
    } else if (this.cells.some((cell) => SWALLOWED_ROW.test(cell))) {
      this.report("a quotation mark opens a cell that runs on into the rows below. Close it or remove it.");
    }
    return this.problems.length === 0;
  }

  private async source(written: string, boxColumn: Column): Promise<ImageSource> {
    const path = written === "" ? "" : await this.finder.find(written);
    const text = this.optional(boxColumn);
    if (text === "") return { path };
    const box = parseBox(text);
    if (!("fault" in box)) return { path, box };
    this.report(`the ${boxColumn} ${quoted(text)} ${box.fault}.`);
    return { path };
  }

  private required(column: Column, fix: string): string {
    if (tidy(this.cell(column)) === "") this.report(`the ${column} is empty. ${fix}`);
    return this.legible(column);
  }

  private optional(column: Column): string {
    return NO_VALUE.test(this.cell(column)) ? "" : this.legible(column);
  }

  /** The cell's text, or nothing once the reason that it cannot be trusted is reported. */
  private legible(column: Column): string {
    const text = this.cell(column);
    if (text.length > LONGEST_CELL)
      this.report(
        `the ${column} has ${text.length} characters, over the limit of ${LONGEST_CELL}. Is it the right column?`,
      );
    else if (text.includes(UNDECODABLE))
      this.report(`the ${column} ${quoted(text)} is not UTF-8 text. Save the file as "CSV UTF-8".`);
    else if (FORMULA_ERROR.test(text))
      this.report(`the ${column} is the spreadsheet error ${text}. Correct its formula.`);
    else return text;
    return "";
  }

  private cell(column: Column): string {
    const position = this.table.positions.get(column);
    return position === undefined ? "" : (this.cells[position] ?? "").trim();
  }

  private report(problem: string): void {
    this.problems.push(`${this.origin}: ${problem}`);
  }
}

function warningsFor({ name, headings, positions }: Table, entries: Entry[]): string[] {
  const samples = entries.map(({ sample }) => sample);
  const unread = headings.filter((heading, at) => heading !== "" && ![...positions.values()].includes(at));
  const warnings: string[] = [];
  if (!positions.has("group")) {
    const fix =
      unread.length > 0
        ? `If one of ${someOf(unread.map(quoted))} names the patient, pass --column group=NAME.`
        : "Add one that names the patient.";
    warnings.push(
      `${name} has no group column, so one patient's images may fall on both sides of a split. ${fix}`,
    );
  }
  for (const heading of unread.filter((each) => /^(split|subset|partition)$/i.test(each))) {
    warnings.push(
      `${name}: the column ${quoted(heading)} is not read. To keep that split, save each part as its own manifest.`,
    );
  }
  if (!positions.has("paired_box") && samples.some(({ image, paired }) => image.box && paired)) {
    warnings.push(`${name} has boxes but no paired_box column, so the paired images are used whole.`);
  }
  for (const column of ["label", "group"] as const) {
    for (const value of distinct(samples.map((sample) => sample[column])).filter((each) =>
      NO_VALUE.test(each),
    )) {
      warnings.push(
        `${name}: ${quoted(value)} is read as a ${column} like any other. If it means unknown, fill it in or delete those rows.`,
      );
    }
  }
  return warnings;
}
