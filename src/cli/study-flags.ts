import { InvalidArgumentError, Option, type Command } from "commander";
import { InputError } from "../errors.js";
import type { Design } from "../train/design.js";
import { readDesign, withRecipeFlags, type RecipeFlags } from "./recipe-flags.js";

const ALIGNMENTS = ["none", "global", "full"];

export interface StudyFlags extends RecipeFlags {
  out: string;
  folds: number;
  compare?: string[];
  alignment?: string;
  test?: number;
  task?: number;
  slurm?: boolean;
  sbatch?: string[];
  images: boolean;
  json?: boolean;
}

export function withStudyFlags(command: Command): Command {
  command
    .requiredOption("--out <dir>", "the folder for the study")
    .option("--folds <n>", "how many folds", wholeNumberFrom(2), 5)
    .option("--compare <list>", "alignments or architectures, such as none,global,full", addVariants);
  return withRecipeFlags(command)
    .option("--no-images", "leave the data's images out of the report")
    .option("--slurm", "submit the runs that are left as a Slurm job array")
    .option("--sbatch <option>", "an option for sbatch, such as --sbatch=--gpus=1; repeatable", addOption)
    .addOption(
      new Option("--task <n>", "do only this run, counting from 1, for any scheduler")
        .argParser(wholeNumberFrom(1))
        .conflicts("slurm"),
    )
    .option("--json", "print the result as JSON");
}

function wholeNumberFrom(least: number): (text: string) => number {
  return (text) => {
    if (/^\s*\d+\s*$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Write a whole number, ${least} or more.`);
  };
}

function addVariants(text: string, earlier: string[] = []): string[] {
  const added = text
    .toLowerCase()
    .replace(/\s*([:+])\s*/g, "$1")
    .split(/[\s,]+/)
    .filter(Boolean);
  if (added.length === 0) throw new InvalidArgumentError("Write a list, such as none,global,full.");
  const names = [...earlier, ...added];
  const repeated = names.find((name, at) => names.indexOf(name) < at);
  if (repeated) throw new InvalidArgumentError(`It names ${repeated} twice.`);
  return names;
}

function addOption(option: string, earlier: string[] = []): string[] {
  // sbatch would take any other word for the script to run.
  if (!/^--?[a-z]/i.test(option))
    throw new InvalidArgumentError("Give each option with its value, such as --sbatch=--partition=gpu.");
  return [...earlier, option];
}

export function checkStudyFlags({ compare = [], alignment, arch, slurm, sbatch }: StudyFlags): void {
  const refuse = (message: string): never => {
    throw new InputError(message);
  };
  if (sbatch && !slurm) refuse("--sbatch is for --slurm. Add that, or leave --sbatch out.");
  if (alignment && compare.some((name) => ALIGNMENTS.includes(name)))
    refuse("--compare lists alignments, so leave --alignment out.");
  if (arch && compare.some((name) => !ALIGNMENTS.includes(name)))
    refuse("--compare lists architectures, so leave --arch out.");
}

/** A design for each of --compare's variants, as if it were given as --alignment or as --arch. */
export async function readDesigns(flags: StudyFlags): Promise<Design[]> {
  if (!flags.compare) return [await readDesign(flags)];
  const designs: Design[] = [];
  for (const name of flags.compare) {
    const flag = ALIGNMENTS.includes(name) ? "alignment" : "arch";
    const design = await readDesign({ ...flags, [flag]: name }).catch((cause: Error) => {
      if (!(cause instanceof InputError)) throw cause;
      throw new InputError(`--compare ${name}, read as --${flag} ${name}: ${cause.message}`, { cause });
    });
    designs.push(design);
  }
  return designs;
}

/** An alignment with nothing to align would train the same model again under another name. */
export function checkPairs({ compare = [] }: StudyFlags, hasPairs: boolean): void {
  const aligned = compare.find((name) => name !== "none" && ALIGNMENTS.includes(name));
  if (!aligned || hasPairs) return;
  throw new InputError(
    `--compare ${aligned} aligns paired images, and the data has none. Add a "paired" column, or compare architectures.`,
  );
}

/** The command's arguments, less those that are only about submitting it. */
export function withoutSlurm(args: string[]): string[] {
  return args.filter((arg, at) => !/^--(slurm$|json$|sbatch(=|$))/.test(arg) && args[at - 1] !== "--sbatch");
}
