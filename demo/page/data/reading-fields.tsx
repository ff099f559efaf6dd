// Every way to read a folder that the command line has, for the few folders that need one.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { NO_BOX } from "../../../src/data/tables/box-columns.js";
import type { Column } from "../../../src/data/tables/columns.js";
import { declarationsOf } from "../../../src/options.js";
import { readingOptions } from "../../../src/workflows/steps/data.js";
import { controlName } from "../../controls.js";
import { bind, type Bound, Button, Checkboxes, type Choice, Select, TextField } from "../ui/controls.js";
import { DeclaredFields } from "../ui/declared-fields.js";
import { byItsPath, type FolderReading } from "./reading.js";

const ROLES: Partial<Record<Column, string>> = {
  image: "The image",
  label: "Its class",
  paired: "Its paired image",
  group: "Its patient or lesion",
  split: "Training, validation or test",
  box: "The image's box",
  paired_box: "Its pair's box",
  pair: "What a pair's rows share",
};

/** These have controls of their own, or are about videos, which the page cannot read. */
const SPECIAL = [
  "column",
  "layout",
  "join",
  "root",
  "oneHot",
  "masks",
  "groupFrom",
  "independent",
  "frameRate",
];
const OTHERS = declarationsOf(readingOptions).filter(({ name }) => !SPECIAL.includes(name));

export function SourceField({ reading }: { reading: FolderReading }): VNode {
  return (
    <Select
      name="labelsFrom"
      label="The labels come from"
      choices={reading.sources()}
      value={reading.choice.value.data[0]}
      onChange={(path) => (reading.choice.value = reading.choiceFrom(path!))}
    />
  );
}

/** `passedOver` are the roles that are asked about elsewhere, or that this data has no use for. */
export function ReadingFields({
  reading,
  passedOver,
}: {
  reading: FolderReading;
  passedOver: Column[];
}): VNode {
  const { choice, contents, folder } = reading;
  const [source, ...merged] = choice.value.data;
  const others = reading.sources().filter(([path]) => path !== source && path !== folder.name);
  const folders = contents.folders.map(byItsPath);
  const named = <Name extends "layout" | "masks" | "maskLabel" | "mapLabel">(
    name: Name,
  ): Bound<(typeof choice.value)[Name]> & { label: string } => ({
    ...bind(choice, name),
    label: controlName(name),
  });
  return (
    <div class="stack" key={source}>
      {reading.sheets.length > 0 && (
        <SheetFields reading={reading} passedOver={passedOver} folders={folders} />
      )}
      <Checkboxes
        name="merge"
        label="Add the images of"
        choices={source === folder.name ? [] : others}
        value={merged}
        onChange={(ticked = []) => (choice.value = { ...choice.value, data: [source, ...ticked] })}
      />
      <div class="fields">
        {reading.sheets.length === 0 && (
          <TextField {...named("layout")} placeholder="such as split/class/patient" />
        )}
        <Select {...named("masks")} help="To cut out each lesion" empty="none" choices={folders} />
      </div>
      {choice.value.masks && <Renamings {...named("maskLabel")} type="color" noun="colour" />}
      <Renamings {...named("mapLabel")} type="text" noun="class" />
      <DeclaredFields of={OTHERS} values={choice} />
    </div>
  );
}

function SheetFields(props: { reading: FolderReading; passedOver: Column[]; folders: Choice[] }): VNode {
  const { reading, passedOver, folders } = props;
  const { choice, headings, found } = reading;
  const roles = (Object.keys(ROLES) as Column[]).filter((role) => !passedOver.includes(role));
  const [pairedColumn, pairedValue] = Object.entries(choice.value.pairedWhen ?? {})[0] ?? [];
  const pairRows = (column?: string, value = ""): void =>
    bind(choice, "pairedWhen").onChange(column ? { [column]: value } : undefined);
  const joinable = reading.contents.sheets.filter(({ path }) => !choice.value.data.includes(path));
  return (
    <>
      <Checkboxes
        {...bind(choice, "join")}
        label={controlName("join")}
        choices={joinable.map(({ path }) => byItsPath(path))}
      />
      <fieldset class="fields">
        <legend>Columns: which one holds…</legend>
        {roles.map((role) => (
          <Select
            {...reading.column(role)}
            key={role}
            label={ROLES[role]!}
            empty={found[role] ?? "automatic"}
            choices={role === "box" ? [[NO_BOX, "no column"], ...headings] : headings}
          />
        ))}
      </fieldset>
      <div class="fields">
        <Select
          {...bind(choice, "root")}
          label={controlName("root")}
          empty="no folder: the sheet gives paths"
          choices={[[reading.folder.name, "the whole folder"], ...folders]}
        />
        <Select
          name="pairedColumn"
          label={controlName("pairedWhen")}
          empty="never: pairs share a row"
          choices={headings}
          value={pairedColumn}
          onChange={(column) => pairRows(column, pairedValue)}
        />
        {pairedColumn && (
          <TextField
            name="pairedValue"
            label="… holds"
            value={pairedValue}
            onChange={(text) => pairRows(pairedColumn, text)}
          />
        )}
      </div>
    </>
  );
}

type Renaming = [from: string, to: string];

/** Rows that each give a class or a colour the name of a class. One that is left as it was added does not count. */
function Renamings(
  props: Bound<Record<string, string>> & { label: string; type: "text" | "color"; noun: string },
): VNode {
  const { name, label, type, noun, value = {}, onChange } = props;
  const [rows, setRows] = useState<Renaming[]>(Object.entries(value));
  const blank = type === "color" ? "#000000" : "";
  const change = (at: number, row: Renaming): void => {
    const used = rows.with(at, row).filter(([from, to]) => from.trim() !== blank || to);
    setRows(rows.with(at, row));
    onChange(used.length > 0 ? Object.fromEntries(used) : undefined);
  };
  return (
    <fieldset name={name} class="stack tight">
      <legend>{label}</legend>
      {rows.map(([from, to], at) => (
        <div class="renaming">
          <input
            type={type as "text"}
            aria-label={noun}
            placeholder={noun}
            value={from}
            onInput={({ currentTarget }) => change(at, [currentTarget.value, to])}
          />
          →
          <input
            type="text"
            aria-label="becomes"
            placeholder="left out"
            value={to}
            onInput={({ currentTarget }) => change(at, [from, currentTarget.value])}
          />
        </div>
      ))}
      <div class="row">
        <Button onClick={() => setRows([...rows, [blank, ""]])}>Add a {noun}</Button>
      </div>
    </fieldset>
  );
}
