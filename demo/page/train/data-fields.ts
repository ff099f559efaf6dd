import { distinct } from "../../../src/collections.js";
import { isZip } from "../../../src/data/sources/files.js";
import type { Column } from "../../../src/data/tables/columns.js";
import type { FolderContents, SheetFacts } from "../../worker/jobs/folder-contents.js";
import type { DataChoice } from "../../worker/jobs/requests.js";
import { ColumnQuestions } from "./column-questions.js";
import { type Folder, withinFolder } from "./folder.js";
import { asChoices, type Choice, type Form } from "./form.js";
import { PairList } from "./pair-list.js";

const BIT_DEPTHS = ["auto", "8", "9", "10", "11", "12", "13", "14", "15"];

/** The controls of train/data-fields.html: the command line's flags for reading data. */
export class DataFields {
  folder?: Folder;
  private contents: FolderContents = { sheets: [], folders: [] };
  private readonly columns: ColumnQuestions;
  private readonly newNames: PairList;
  private readonly colours: PairList;

  constructor(
    private readonly form: Form,
    passedOver: Column[] = [],
  ) {
    this.columns = new ColumnQuestions(form, passedOver);
    this.newNames = new PairList(form.fieldset("mapLabel"), {
      type: "text",
      ariaLabel: "Class",
      placeholder: "class",
    });
    this.colours = new PairList(form.fieldset("maskLabel"), {
      type: "color",
      ariaLabel: "Colour",
      defaultValue: "#000000",
    });
    form.offer("bitDepth", [["", "all 16"], ...asChoices(BIT_DEPTHS)]);
    form.onChange(() => this.offerForSheet(), ["labelsFrom"]);
    form.onChange(() => this.ask(), ["join", "masks", "pairedColumn"]);
  }

  /** Data that is `like` other data starts with its columns and its classes' names. */
  show(folder: Folder, contents: FolderContents, like?: DataChoice): void {
    const { form } = this;
    [this.folder, this.contents] = [folder, contents];
    form.element.reset();
    form.applies("dataFields", true);
    for (const name of ["merge", "join", "oneHot"]) form.fill(name, []);
    form.offer("labelsFrom", this.sources());
    form.select("labelsFrom").selectedIndex = 0;
    const folders = contents.folders.map(byItsPath);
    form.offer("root", [
      ["", "no folder: the sheet gives paths"],
      [folder.name, "the whole folder"],
      ...folders,
    ]);
    form.offer("masks", [["", "none"], ...folders]);
    this.newNames.show(like?.mapLabel);
    this.colours.show();
    this.offerForSheet(like?.column ?? {});
  }

  clear(): void {
    this.folder = undefined;
    this.form.applies("dataFields", false);
  }

  choice(): DataChoice {
    const { form } = this;
    const [pairedColumn, bits] = [form.text("pairedColumn"), form.text("bitDepth")];
    return {
      data: [form.text("labelsFrom")!, ...(form.ticked("merge") ?? [])],
      layout: form.text("layout"),
      column: this.columns.answers(),
      oneHot: form.ticked("oneHot"),
      join: form.ticked("join"),
      root: form.text("root"),
      pairedWhen: pairedColumn === undefined ? undefined : { [pairedColumn]: form.text("pairedValue") ?? "" },
      groupFrom: form.text("groupFrom"),
      masks: form.text("masks"),
      maskLabel: this.colours.pairs(),
      mapLabel: this.newNames.pairs(),
      bitDepth: (Number(bits) || bits) as DataChoice["bitDepth"],
    };
  }

  /** Those that the data is not read from, if it is read from a sheet. */
  spareSheets(): Choice[] {
    const { data, join = [] } = this.choice();
    const spare = this.contents.sheets.filter(({ path }) => ![...data, ...join].includes(path));
    return this.sheet() ? spare.map(({ path }) => byItsPath(path)) : [];
  }

  /** The sheets, and then the folders that hold a folder for each class. */
  private sources(): Choice[] {
    const { sheets, folders } = this.contents;
    const parents = folders.filter(
      (folder) => isZip(folder) || folders.some((other) => other.startsWith(`${folder}/`)),
    );
    return [
      ...sheets.map(({ path }) => byItsPath(path)),
      [this.folder!.name, "the folders' names"],
      ...parents.map((path): Choice => [path, `the folders in ${withinFolder(path)}`]),
    ];
  }

  private sheet(): SheetFacts | undefined {
    return this.contents.sheets.find(({ path }) => path === this.form.select("labelsFrom").value);
  }

  private offerForSheet(known?: DataChoice["column"]): void {
    const { form } = this;
    const [whole, chosen] = [this.folder!.name, form.select("labelsFrom").value];
    const others = this.sources().filter(([path]) => path !== chosen && path !== whole);
    form.offerSome("merge", chosen === whole ? [] : others);
    form.applies("ofSheet", !!this.sheet());
    form.applies("layout", !this.sheet());
    form.offerSome(
      "join",
      others.filter(([path]) => this.contents.sheets.some((sheet) => sheet.path === path)),
    );
    this.ask(known);
  }

  private ask(known?: DataChoice["column"]): void {
    const { form } = this;
    const joined = this.contents.sheets.filter(({ path }) => form.ticked("join")?.includes(path));
    const sheets = this.sheet() ? [this.sheet()!, ...joined] : [];
    const headings = distinct(sheets.flatMap((sheet) => sheet.headings));
    const hasMasks = !!form.select("masks").value;
    this.columns.ask(
      { headings, spare: sheets.some(({ spare }) => spare), guessed: sheets[0]?.guessed ?? {} },
      hasMasks,
      known,
    );
    form.offer("pairedColumn", [["", "never: pairs share a row"], ...asChoices(headings)]);
    form.applies("pairedValue", !!form.select("pairedColumn").value);
    form.applies("maskLabel", hasMasks);
  }
}

function byItsPath(path: string): Choice {
  return [path, withinFolder(path)];
}
