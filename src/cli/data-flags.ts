// The flags that say how DATA is read.
import { InvalidArgumentError, Option, type Command } from "commander";
import { COLUMNS, type ColumnNames } from "../data/tables/columns.js";

export function withReadingFlags(command: Command): Command {
  return command
    .optionsGroup("Reading data:")
    .option("--layout <levels>", "what each level of a folder is, as split/class/patient; found by default")
    .option("--column <role=header>", `a sheet's heading for ${COLUMNS.join(", ")}; repeatable`, addColumn)
    .option("--join <sheet>", "add another sheet's columns, by those that they share; repeatable", append)
    .option("--root <folder>", "find a sheet's images anywhere below it, by name or id")
    .option("--one-hot <a,b>", "take the class from whichever of these columns holds 1", addList)
    .option(
      "--paired-when <column=value>",
      "such a row is the paired image of the other row in its group",
      addMapping("COLUMN=VALUE"),
    )
    .option(
      "--map-label <from=to>",
      "rename or merge a class; FROM= leaves it out; repeatable",
      addMapping("FROM=TO"),
    )
    .option("--group-from <regex>", "take the group from what this captures of each file's name")
    .option("--masks <folder>", "make a sample of each lesion in each image's mask")
    .option(
      "--mask-label <colour=name>",
      "the class of a colour, as '#ff0000=adenoma'; repeatable",
      addMapping("'#ff0000=NAME'"),
    )
    .option("--frame-rate <n>", "frames to take from each second of a video; 1 by default", Number)
    .option("--stills-only", "pass over the videos and DICOM files in folders")
    .option(
      "--bit-depth <bits>",
      "how many bits of a 16-bit PNG or TIFF are used, or auto",
      (text) => Number(text) || text,
    )
    .optionsGroup("Options:");
}

export function withDataFlags(command: Command): Command {
  const modality = new Option("--modality <column>", "which image of each sample to use");
  return withReadingFlags(command.addOption(modality.choices(["image", "paired"])));
}

function append(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

function addList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").filter((item) => item.trim() !== "")];
}

function addColumn(text: string, columns: ColumnNames = {}): ColumnNames {
  const [, role, header] = /^\s*(\w+)\s*=(.+)$/.exec(text) ?? [];
  const column = COLUMNS.find((name) => name === role?.toLowerCase());
  if (!column)
    throw new InvalidArgumentError(`Write ROLE=HEADER, where ROLE is one of ${COLUMNS.join(", ")}.`);
  return { ...columns, [column]: header };
}

function addMapping(
  form: string,
): (text: string, earlier?: Record<string, string>) => Record<string, string> {
  return (text, earlier = {}) => {
    // A class may be named as ">=CIN2" is.
    const [, from, to] = /^(.*?[^<>])=(.*)$/.exec(text) ?? [];
    if (!from?.trim()) throw new InvalidArgumentError(`Write it as ${form}.`);
    if (Object.hasOwn(earlier, from) && earlier[from] !== to)
      throw new InvalidArgumentError(`An earlier one says ${from}=${earlier[from]}. Keep one.`);
    return { ...earlier, [from]: to };
  };
}
