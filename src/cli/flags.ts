// From the options that a job declares, to its flags. A flag only reads its text: the job checks the value.
import { Help, InvalidArgumentError, Option, type Command } from "commander";
import { z } from "zod";
import { COLUMNS, type ColumnNames } from "../data/tables/columns.js";
import { declarationsOf, SECTIONS, type Declaration, type Section } from "../options.js";
import { asFlag } from "./wording.js";

/** Takes a flag's text, and the value so far if the flag has come before. */
type Reader = (text: string, earlier: never) => unknown;

/** Adds a flag for each described option. `readers` are for those whose type does not say how they are typed. */
export function withFlags(
  command: Command,
  options: Record<string, z.ZodType>,
  readers: Record<string, Reader> = {},
): Command {
  const special: Record<string, Reader | undefined> = { column: addColumn, ...readers };
  for (const declared of declarationsOf(options)) {
    const isSwitch = declared.forms.every((form) => form instanceof z.ZodBoolean);
    for (const flag of isSwitch ? switchesOf(declared) : [flagOf(declared, special[declared.name])])
      command.addOption(flag.helpGroup(headingOf(declared.section)));
  }
  return command.configureHelp({ groupItems: inOrderOfSections });
}

export function headingOf(section: Section): string {
  return `${section}:`;
}

function inOrderOfSections<Item extends Command | Option>(
  this: Help,
  all: Item[],
  visible: Item[],
  headingFor: (item: Item) => string,
): Map<string, Item[]> {
  const groups = Help.prototype.groupItems.bind(this)(all, visible, headingFor);
  const headings = SECTIONS.map(headingOf);
  return new Map([...groups].sort(([one], [other]) => headings.indexOf(one) - headings.indexOf(other)));
}

/** Both `--name` and `--no-name` work, and each is listed if it has help. */
function switchesOf({ name, help, helpOff }: Declaration): Option[] {
  return [
    new Option(asFlag(name), help).hideHelp(!help),
    new Option(asFlag(name, "false"), helpOff).hideHelp(!helpOff),
  ];
}

function flagOf(declared: Declaration, special?: Reader): Option {
  const { name, help, value = "value", choices, required } = declared;
  const usual = ["string", "number"].includes(typeof declared.default) && String(declared.default);
  const { read, repeats } = readerOf(declared);
  const remarks = [choices?.join(", "), repeats && "repeatable", usual && `default: ${usual}`].filter(
    Boolean,
  );
  const description = remarks.length > 0 ? `${help} (${remarks.join("; ")})` : help;
  return new Option(`${asFlag(name)} <${value}>`, description)
    .argParser((special ?? read) as (text: string, earlier: unknown) => unknown)
    .makeOptionMandatory(required);
}

function readerOf({ schema, forms, value = "", choices }: Declaration): { read: Reader; repeats?: boolean } {
  const [form] = forms;
  if (form instanceof z.ZodRecord) return { read: addMapping(value, form.valueType), repeats: true };
  if (form instanceof z.ZodTuple) return { read: (text) => text.split(",").map(number) };
  if (form instanceof z.ZodArray) {
    const withCommas = value.includes(",");
    const itemsOf = (text: string): string[] => {
      if (choices && text.trim() === "none") return [];
      return withCommas ? text.split(",").flatMap((item) => item.trim() || []) : [text];
    };
    const read = (text: string, earlier: unknown[] = []): unknown[] => [
      ...earlier,
      ...itemsOf(text).map((item) => valueOf(item, form.element)),
    ];
    return { read, repeats: !withCommas };
  }
  if (forms.some((each) => each instanceof z.ZodArray)) {
    const read = (text: string, earlier?: unknown): unknown =>
      earlier === undefined ? text : [earlier, text].flat();
    return { read, repeats: true };
  }
  return { read: (text) => valueOf(text, forms.length === 1 ? form : schema) };
}

/** Digits are a number, unless the option takes them as text. */
function valueOf(text: string, schema: z.core.$ZodType): string | number {
  if (schema instanceof z.ZodNumber) return number(text);
  const staysText = schema instanceof z.ZodString || !isNumber(text) || z.safeParse(schema, text).success;
  return staysText ? text : Number(text);
}

function isNumber(text: string): boolean {
  return text.trim() !== "" && Number.isFinite(Number(text));
}

function number(text: string): number {
  if (isNumber(text)) return Number(text);
  throw new InvalidArgumentError("Write a number, such as 16 or 0.001.");
}

function addMapping(form: string, values: z.core.$ZodType): Reader {
  return (text, earlier: Record<string, string | number> = {}) => {
    // A class may be named as ">=CIN2" is.
    const [, from, written] = /^(.*?[^<>])=(.*)$/.exec(text) ?? [];
    if (!from?.trim()) throw new InvalidArgumentError(`Write it as ${form.toUpperCase()}.`);
    const to = valueOf(written, values);
    if (Object.hasOwn(earlier, from) && earlier[from] !== to)
      throw new InvalidArgumentError(`An earlier one says ${from}=${earlier[from]}. Keep one.`);
    return { ...earlier, [from]: to };
  };
}

function addColumn(text: string, columns: ColumnNames = {}): ColumnNames {
  const [, role, header] = /^\s*(\w+)\s*=(.+)$/.exec(text) ?? [];
  const column = COLUMNS.find((name) => name === role?.toLowerCase());
  if (!column)
    throw new InvalidArgumentError(`Write ROLE=HEADER, where ROLE is one of ${COLUMNS.join(", ")}.`);
  return { ...columns, [column]: header };
}
