import { headingKey } from "../../../src/data/labels.js";
import { NO_BOX } from "../../../src/data/tables/box-columns.js";
import type { Column, ColumnNames } from "../../../src/data/tables/columns.js";
import type { SheetFacts } from "../../worker/jobs/folder-contents.js";
import { element } from "../dom.js";
import { asChoices, type Choice, type Form } from "./form.js";

const QUESTIONS: Record<Column, string> = {
  image: "The image",
  label: "Its class",
  paired: "Its paired image",
  group: "Its patient or lesion",
  split: "Training, validation or test",
  box: "The column with the image's box",
  paired_box: "The column with its pair's box",
  pair: "The column that a pair's rows share",
};
const RARE: Column[] = ["box", "paired_box", "pair"];
/** A column with one of these names may mean something else, so it is never taken unasked. */
const AMBIGUOUS: Column[] = ["split", "pair"];

/** No heading is made of slashes. */
const [NONE, ONE_HOT] = ["/", "//"];
export const UNANSWERED: Choice = ["", "Choose…"];

/** Asks what a sheet's columns mean. What it cannot know is left unanswered, which holds up the form. */
export class ColumnQuestions {
  private selects = new Map<Column, HTMLSelectElement>();
  private headings: string[] = [];

  /** It asks about every role but those `passedOver`. */
  constructor(
    private readonly form: Form,
    private readonly passedOver: Column[],
  ) {
    form.onChange(() => this.offerOneHot(), ["columns"]);
  }

  /** An answer stands if the sheet has that column: the one that is `known`, or else the last. */
  ask(sheet: Omit<SheetFacts, "path">, hasMasks: boolean, known?: ColumnNames): void {
    const answers =
      known ?? Object.fromEntries(Array.from(this.selects, ([role, { value }]) => [role, value]));
    this.headings = sheet.headings;
    this.selects = new Map();
    for (const role of Object.keys(QUESTIONS) as Column[]) {
      const choices = this.passedOver.includes(role) ? [] : choicesFor(role, sheet, hasMasks);
      if (choices.length === 0) continue;
      const options = choices.map(([value, text]) => new Option(text, value, false, value === answers[role]));
      this.selects.set(role, element("select", { name: `column-${role}`, required: true }, ...options));
    }
    const questions = (rare: boolean): HTMLElement[] =>
      [...this.selects]
        .filter(([role]) => RARE.includes(role) === rare)
        .map(([role, select]) => element("label", {}, QUESTIONS[role], select));
    this.form.fill("columns", questions(false));
    this.form.fill("rareColumns", questions(true));
    this.offerOneHot();
  }

  /** Only the columns that would not be found by their names. */
  answers(): ColumnNames | undefined {
    const named = [...this.selects]
      .filter(([role, { value }]) => ![NONE, ONE_HOT, standardIn(this.headings, role)].includes(value))
      .map(([role, { value }]) => [role, value]);
    return named.length > 0 ? (Object.fromEntries(named) as ColumnNames) : undefined;
  }

  private offerOneHot(): void {
    this.form.offerSome(
      "oneHot",
      this.selects.get("label")?.value === ONE_HOT ? asChoices(this.headings) : [],
    );
  }
}

function standardIn(headings: string[], role: Column): string | undefined {
  return AMBIGUOUS.includes(role)
    ? undefined
    : headings.find((heading) => headingKey(heading) === headingKey(role));
}

/** The first is the default. None, for a role that the sheet has no column left for. */
function choicesFor(
  role: Column,
  { headings, spare, guessed }: Omit<SheetFacts, "path">,
  hasMasks: boolean,
): Choice[] {
  const standard = standardIn(headings, role);
  const isNeeded = role === "image" || role === "label";
  if (headings.length === 0 || !(standard || isNeeded || spare)) return [];
  const guess = guessed[role];
  const others = asChoices(headings.filter((heading) => heading !== (standard ?? guess)));
  if (role === "label") {
    others.push([ONE_HOT, "a column for each class…"]);
    if (hasMasks) others.push([NONE, "no column: the masks' colours"]);
  }
  if (standard) return [[standard, standard], ...others];
  if (guess) return [[guess, guess], ...(isNeeded ? [] : [[NO_BOX, "no column"] as Choice]), ...others];
  if (isNeeded) return [UNANSWERED, ...others];
  return [...(RARE.includes(role) ? [] : [UNANSWERED]), [NONE, "no column"], ...others];
}
