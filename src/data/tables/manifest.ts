// Turns a manifest, with any sheets joined to it, into samples.
import { distinct } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import { type ImageSource, parseImageName, type Sample } from "../dataset.js";
import { patientFolders } from "../groups/patient-folders.js";
import { keepPersonsWhole } from "../groups/whole-persons.js";
import { boxText, parseBox } from "../images/boxes.js";
import { headingKey, nameKey, tidy } from "../labels.js";
import { infers, type ListOptions, needsLabels } from "../reading.js";
import { type Files, splitPath, stemOf } from "../sources/files.js";
import { groupInName } from "../sources/groups-from-names.js";
import { emptyListing, type Entry, type Listing } from "../sources/listing.js";
import type { ImageFinder } from "../sources/image-finder.js";
import { boxHeadings, joinBox } from "./box-columns.js";
import { candidatesFor, certainOf, describeGuesses, explainDoubts, mayBeHeader } from "./guess-columns.js";
import { type Column, manifestHeader, presentIn, rolesIn, type Wanted, wantedColumns } from "./columns.js";
import { joinedHeader, joinTables } from "./join.js";
import { withLearntColumns } from "./learnt-columns.js";
import { manifestWarnings, unreadSplits } from "./manifest-warnings.js";
import { oneHotLabel } from "./one-hot.js";
import { type Half, pairUp } from "./pairs.js";
import { NO_VALUE, Row, withoutMarkup } from "./row.js";
import { splitInCell } from "./split-column.js";
import { positionOf, readTable, type Table, type TableRow } from "./table.js";

/** Once so many files are missing, the rest of a sheet would only repeat the news. */
const MOST_MISSING = 1000;

export async function readManifest(
  files: Files,
  path: string,
  finder: ImageFinder,
  given: ListOptions,
): Promise<Listing> {
  const { join = [] } = given;
  const rule = manifestHeader(path, wantedBy(given), join.length > 0 ? "some" : "every");
  const learntImage = given.learnt?.columns?.image;
  const isLikely: typeof mayBeHeader = (cells, ...rest) =>
    cells.some((cell) => learntImage && headingKey(cell) === headingKey(learntImage)) ||
    mayBeHeader(cells, ...rest);
  let table = await readTable(
    path,
    await files.read(path),
    infers(given) ? { ...rule, mayBeHeader: isLikely } : rule,
  );
  const warnings: string[] = [];
  for (const other of join) {
    const right = await readTable(other, await files.read(other), joinedHeader(other, table));
    const joined = joinTables(table, right, given.columns?.image ?? learntImage ?? "image");
    table = joined.table;
    warnings.push(...joined.warnings);
  }
  const { name } = table.sheets[0];
  const { options, readings } = withLearntColumns(table, given);
  const wanted = wantedBy(options);
  const present = presentIn(table.headings, wanted);
  const unfilled = wanted
    .filter((column) => !present.includes(column))
    .flatMap(({ role, needed }) =>
      role && !options.columns?.[role] && (needed || role === "box") ? role : [],
    );
  // Masks give the boxes themselves.
  const open = infers(options)
    ? unfilled.filter((role) => role !== "box" || options.masks === undefined)
    : [];
  if (infers(options) && !options.unlabelled && !options.resplit && !options.columns?.split)
    open.push("split");
  const candidates = candidatesFor(
    open,
    table,
    present.map(({ heading }) => heading),
  );
  const doubts = explainDoubts(name, candidates);
  if (doubts.length > 0) return { ...emptyListing(), passedOver: table.rows.length, problems: doubts };

  const guessed = certainOf(candidates);
  const settled = { ...options, columns: { ...guessed, ...options.columns } };
  const listing = await new Manifest(table, rolesIn(table, wantedBy(settled)), finder, settled).list();
  return {
    ...listing,
    warnings: [...warnings, ...listing.warnings],
    readings: [...readings, ...describeGuesses(name, guessed)],
  };
}

function wantedBy(options: ListOptions): Wanted[] {
  const { columns = {}, oneHot = [], pairedWhen, groupFrom, modalities } = options;
  const needed: Column[] = ["image"];
  if (needsLabels(options) && oneHot.length === 0) needed.push("label");
  if (!modalities.includes("image") && !pairedWhen) needed.push("paired");
  if (pairedWhen && modalities.includes("paired") && !groupFrom && !columns.pair) needed.push("group");
  const others = [...oneHot, ...Object.keys(pairedWhen ?? {})];
  const isReplaced = ({ role }: Wanted): boolean =>
    (role === "label" && oneHot.length > 0) ||
    (role === "group" && !!groupFrom) ||
    (role === "paired" && !!pairedWhen);
  return [
    ...wantedColumns(columns, needed).filter((column) => !isReplaced(column)),
    ...others.map((heading) => ({ heading, needed: true })),
  ];
}

/** That a column holds a value. */
interface Condition {
  heading: string;
  position: number;
  value: string;
}

class Manifest {
  private readonly oneHot: { heading: string; position: number }[];
  private readonly pairedWhen?: Condition;
  /** A box's four columns, if it has those. */
  private readonly boxSides?: { heading: string; position: number }[];
  private readonly missing: string[] = [];
  private listedNames?: Set<string>;
  /** The positions of the columns that have no role. */
  private readonly others: number[];

  constructor(
    private readonly table: Table,
    private readonly roles: Map<Column, number>,
    private readonly finder: ImageFinder,
    private readonly options: ListOptions,
  ) {
    const { headings } = table;
    const hot = distinct((options.oneHot ?? []).map((heading) => positionOf(table, heading)!));
    this.oneHot = hot.map((position) => ({ heading: headings[position], position }));
    if (options.pairedWhen) {
      const [[heading, value]] = Object.entries(options.pairedWhen);
      this.pairedWhen = { heading, value, position: positionOf(table, heading)! };
      this.checkSomeRowIsPaired(this.pairedWhen);
    }
    this.boxSides = boxHeadings(options.columns?.box)?.map((heading) => ({
      heading,
      position: positionOf(table, heading)!,
    }));
    const read = [...roles.values(), ...hot, ...(this.boxSides ?? []).map(({ position }) => position)];
    this.others = [...headings.keys()].filter((at) => headings[at] !== "" && !read.includes(at));
  }

  async list(): Promise<Listing> {
    const halves: Half[] = [];
    for (const row of this.table.rows) {
      halves.push(await this.read(row));
      // Predicting gives a missing file its own row, and goes on unless nearly all are missing.
      const enough = this.options.unlabelled ? Math.max(MOST_MISSING, 0.9 * halves.length) : MOST_MISSING;
      if (this.missing.length >= enough && halves.length < this.table.rows.length)
        return this.giveUp(halves.length);
    }
    const listing =
      this.pairedWhen && this.options.modalities.includes("paired")
        ? pairUp(halves)
        : {
            ...emptyListing(),
            entries: halves.filter(({ isPaired }) => !isPaired).map(({ entry }) => entry),
          };
    if (this.oneHot.length > 0 && needsLabels(this.options)) this.passOverOtherClasses(listing);
    const samples = listing.entries.map(({ sample }) => sample);
    if (!this.roles.has("group"))
      for (const [at, folder] of patientFolders(samples).entries())
        listing.entries[at].patientFolder = folder;
    const [{ name }] = this.table.sheets;
    // A group that the user named outright is their own choice of what to hold out.
    const { columns, groupFrom, independent, unlabelled } = this.options;
    if (
      this.roles.has("group") &&
      infers(this.options) &&
      ![columns?.group, groupFrom, independent, unlabelled].some(Boolean)
    ) {
      const { warnings, problems } = keepPersonsWhole(name, samples);
      listing.warnings.push(...warnings);
      listing.problems.push(...problems);
    }
    listing.problems.push(...unreadSplits(name, this.roles, samples, this.options));
    listing.warnings.push(...manifestWarnings(name, this.roles, samples, this.options));
    return listing;
  }

  private giveUp(rowsRead: number): Listing {
    const { sheets, rows } = this.table;
    const [read, all, missing] = [rowsRead, rows.length, this.missing.length].map((count) =>
      count.toLocaleString("en"),
    );
    const problem =
      `${sheets[0].name}: stopped after ${read} of its ${all} rows, since ${missing} of their files are missing. ` +
      `Check that the images are all there, and say where with ${option("root")}. The first is ${this.missing[0]}`;
    return { ...emptyListing(), passedOver: rows.length, problems: [problem] };
  }

  private checkSomeRowIsPaired({ heading, value, position }: Condition): void {
    const values = distinct(this.table.rows.map(({ cells }) => tidy(cells[position] ?? "")));
    if (values.some((each) => nameKey(each) === nameKey(value))) return;
    throw new InputError(
      `${option("pairedWhen", `${heading}=${value}`)} matches no row of ${this.table.sheets[0].name}. ` +
        `That column holds ${someOf(values.map(quoted))}.`,
    );
  }

  /** A sheet of many classes serves a study of some, so a row that is marked as none of them is no mistake. */
  private passOverOtherClasses(listing: Listing): void {
    const isOther = ({ sample, problems, unfound = [] }: Entry): boolean =>
      sample.label === "" && problems.length === unfound.length;
    const origins = listing.entries.filter(isOther).map(({ sample }) => sample.origin);
    if (origins.length === 0) return;
    listing.entries = listing.entries.filter((entry) => !isOther(entry));
    listing.passedOver += origins.length;
    listing.warnings.push(
      `Passed over ${counted(origins.length, "sample")} marked as none of ` +
        `${this.oneHot.map(({ heading }) => quoted(heading)).join(", ")}: ${someOf(origins)}.`,
    );
  }

  private async read(cells: TableRow): Promise<Half> {
    const { roles, pairedWhen, options } = this;
    const row = new Row(this.table, cells);
    const sample: Sample = { image: { path: "" }, label: "", group: "", origin: row.origin };
    const entry: Entry = { sample, problems: row.problems };
    if (cells.fault) return { entry, key: "", isPaired: false };
    const missingBefore = this.missing.length;

    const isPaired =
      !!pairedWhen &&
      nameKey(row.legible(pairedWhen.position, pairedWhen.heading)) === nameKey(pairedWhen.value);
    if (options.modalities.includes(isPaired ? "paired" : "image")) {
      const written = row.required(roles.get("image"), "image", "Fill in its file name, or delete the row.");
      sample.image = await this.source(row, entry, written, "box");
    } else sample.image = { path: (await this.finder.find(row.cell(roles.get("image")))).path };
    this.describe(row, sample);
    if (options.modalities.includes("paired")) {
      const paired = row.optional(roles.get("paired"), "paired image");
      if (paired !== "") sample.paired = await this.source(row, entry, paired, "paired_box");
      else if (!pairedWhen && row.optional(roles.get("paired_box"), "paired_box") !== "")
        row.report("it has a paired_box but no paired image. Fill in both or neither.");
    }
    if (this.isLeftOut(sample)) this.missing.length = missingBefore;
    return { entry, isPaired, key: pairedWhen ? this.pairKey(row, sample) : "" };
  }

  /** The files of a class that is left out need not be there. */
  private isLeftOut({ label }: Sample): boolean {
    if (label === "") return this.oneHot.length > 0 && needsLabels(this.options);
    return Object.entries(this.options.mapLabel ?? {}).some(
      ([from, to]) => to === "" && nameKey(from) === nameKey(label),
    );
  }

  /** Whether some row names a file so. Such a file is that row's, and is never offered for another. */
  private readonly isListed = (stem: string): boolean => {
    const positions = [this.roles.get("image"), this.roles.get("paired")].filter((at) => at !== undefined);
    this.listedNames ??= new Set(
      this.table.rows.flatMap(({ cells }) =>
        positions.map((at) => nameKey(stemOf(splitPath(cells[at] ?? "")[1]))),
      ),
    );
    return this.listedNames.has(stem);
  };

  /** Fills in the label, the group, the split and the other columns. */
  private describe(row: Row, sample: Sample): void {
    const { roles, options, table } = this;
    const clean = infers(options) ? withoutMarkup : tidy;
    const read = (role: Column, needed: boolean, fix: string): string =>
      clean(needed ? row.required(roles.get(role), role, fix) : row.cell(roles.get(role)));
    sample.label =
      this.oneHot.length > 0
        ? oneHotLabel(row, this.oneHot)
        : read("label", needsLabels(options), "Fill in its class, or delete the row.");
    sample.group = read(
      "group",
      roles.has("group") && !options.unlabelled,
      "Fill in its patient or lesion; merged cells count only once.",
    );
    if (infers(options) && NO_VALUE.test(sample.group)) sample.group = "";
    const split =
      roles.has("split") && !options.unlabelled && !options.resplit
        ? read("split", true, "Write train, validation or test.")
        : "";
    if (split !== "") {
      sample.split = splitInCell(split);
      if (!sample.split)
        row.report(`the split ${quoted(split)} is not train, validation or test. Write one of those.`);
    }
    if (this.others.length > 0)
      sample.columns = Object.fromEntries(this.others.map((at) => [table.headings[at], clean(row.cell(at))]));
  }

  private pairKey(row: Row, { image, group }: Sample): string {
    const { groupFrom } = this.options;
    if (this.roles.has("pair"))
      return row.required(this.roles.get("pair"), "pair", "Fill in what it shares with its pair.");
    return groupFrom ? (groupInName(image.path, new RegExp(groupFrom)) ?? "") : group;
  }

  private async source(row: Row, entry: Entry, written: string, boxColumn: Column): Promise<ImageSource> {
    const source = parseImageName(written);
    const { path, fault, isMissing } = await this.finder.find(source.path, this.isListed);
    source.path = path;
    if (isMissing) this.missing.push(`${row.origin}: ${fault ?? `${path} does not exist.`}`);
    if (fault) {
      row.report(fault);
      entry.unfound = [...(entry.unfound ?? []), path];
    }
    const sides = boxColumn === "box" && this.boxSides;
    const text = sides ? joinBox(row, sides) : row.optional(this.roles.get(boxColumn), boxColumn);
    const box = text === "" ? undefined : parseBox(text);
    if (box && "fault" in box) row.report(`the ${boxColumn} ${quoted(text)} ${box.fault}.`);
    else if (box && source.box && boxText(box) !== boxText(source.box))
      row.report(
        `the ${boxColumn} ${quoted(text)} differs from the tile in ${quoted(written)}. Keep one of them.`,
      );
    else if (box) source.box = box;
    return source;
  }
}
