import { headingKey } from "../../src/data/labels.js";
import type { ColumnNames } from "../../src/data/tables/columns.js";
import type { DataChoice } from "../worker/saved-run.js";
import type { SheetFacts } from "../worker/sheets.js";
import { byId, element } from "./dom.js";

const QUESTIONS = {
  image: "The image",
  label: "Its class",
  paired: "Its paired image",
  group: "Its patient or lesion",
  split: "Training, validation or test",
} as const;

type Role = keyof typeof QUESTIONS;

/** No heading or path is a slash alone. */
const NONE = "/";

/** Asks what a folder's sheets mean. What it cannot know is left unanswered, which keeps the form from starting. */
export class SheetForm {
  private folder = "";
  private sheets: SheetFacts[] = [];
  private readonly columns = new Map<Role, HTMLSelectElement>();
  private readonly labelsFrom = byId<HTMLSelectElement>("labels-from");
  private readonly testOn = byId<HTMLSelectElement>("test-on");

  constructor() {
    this.labelsFrom.onchange = () => this.ask();
  }

  /** The first sheet is the likeliest to hold the training labels. */
  show(folder: string, sheets: SheetFacts[]): void {
    [this.folder, this.sheets] = [folder, sheets];
    this.labelsFrom.replaceChildren(...this.optionsFor(sheets), new Option("the folders' names", folder));
    byId("labels-field").hidden = false;
    this.ask();
  }

  choice(): DataChoice {
    const columns: ColumnNames = {};
    for (const [role, { value }] of this.columns) if (value !== NONE) columns[role] = value;
    const test = this.testOn.value === NONE ? undefined : this.testOn.value;
    return { path: this.labelsFrom.value, columns, test };
  }

  private ask(): void {
    const sheet = this.sheets.find(({ path }) => path === this.labelsFrom.value);
    this.columns.clear();
    const questions = sheet
      ? (Object.keys(QUESTIONS) as Role[]).flatMap((role) => this.question(role, sheet))
      : [];
    byId("columns").replaceChildren(...questions);
    byId("columns-field").hidden = questions.length === 0;

    const others = sheet ? this.sheets.filter((other) => other !== sheet) : [];
    const open = others.length > 0 ? [unanswered()] : [];
    this.testOn.replaceChildren(...open, new Option("no other sheet", NONE), ...this.optionsFor(others));
    byId("test-field").hidden = others.length === 0;
  }

  /** Nothing, for a role that the sheet has no column left for. */
  private question(role: Role, { headings, spare }: SheetFacts): HTMLElement[] {
    const isNeeded = role === "image" || role === "label";
    // A column named "split" may mean something else, so it is never taken unasked.
    const standard = role === "split" ? undefined : headings.find((heading) => headingKey(heading) === role);
    if (headings.length === 0 || !(standard || isNeeded || spare)) return [];
    const select = element(
      "select",
      { id: `column-${role}`, required: true },
      ...(standard ? [] : [unanswered()]),
      ...(standard || isNeeded ? [] : [new Option("no column", NONE)]),
      ...headings.map((heading) => new Option(heading, heading, false, heading === standard)),
    );
    this.columns.set(role, select);
    return [element("label", {}, QUESTIONS[role], select)];
  }

  private optionsFor(sheets: SheetFacts[]): HTMLOptionElement[] {
    return sheets.map(({ path }) => new Option(path.slice(this.folder.length + 1), path));
  }
}

function unanswered(): HTMLOptionElement {
  return new Option("Choose…", "");
}
