import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { InvalidArgumentError, Option, type Command } from "commander";
import { InputError } from "../errors.js";
import { namesSoftware } from "../node/drivers/choice.js";
import { submitStudy } from "../node/slurm.js";
import { counted } from "../phrases.js";
import { curveVerdicts } from "../report/learning-curve-wording.js";
import type { StudyMetrics } from "../workflows/folders/study-outcome.js";
import { prepareStudy, study, studyOptions, type StudyOptions, type TaskResult } from "../workflows/study.js";
import { platform, printJson, type Flags } from "./common.js";
import { warn } from "./metric-tables.js";
import { headingOf, withFlags } from "./flags.js";
import { narrator } from "./narrator.js";
import { resumably } from "./resumably.js";
import { formatReaders, formatStudy, studyWarnings } from "./study-tables.js";

const MAIN = fileURLToPath(new URL("main.js", import.meta.url));

type StudyFlags = Flags<StudyOptions, "data"> & { slurm?: boolean; sbatch?: string[] };

export function studyCommand(program: Command): void {
  const command = program
    .command("study")
    .description(
      "cross-validate and compare models, and write a report; the same command again does what is left or new",
    )
    .argument("<data...>", "manifests or folders");
  const cluster = headingOf("Cluster");
  withFlags(command, studyOptions.shape, { compare: addVariants })
    .addOption(
      new Option("--slurm", "submit the runs that are left as a Slurm job array")
        .conflicts("task")
        .helpGroup(cluster),
    )
    .addOption(
      new Option("--sbatch <option>", "an option for sbatch, such as --sbatch=--gpus=1 (repeatable)")
        .argParser(addOption)
        .helpGroup(cluster),
    )
    .option("--json", "print the result as JSON")
    .action((data: string[], flags: StudyFlags) => run(data, flags, program.args.slice(1)));
}

function addVariants(text: string, earlier: string[] = []): string[] {
  const isSpacedPath = (part: string): boolean => /\S\s+\S/.test(part) && existsSync(part.trim());
  // PowerShell turns commas into spaces, so those part variants too, except in a path.
  const added = text
    .split(",")
    .flatMap((entry) =>
      entry.split(/[=+]/).some(isSpacedPath)
        ? entry.trim()
        : entry.replace(/\s*([:+=])\s*/g, "$1").split(/\s+/),
    )
    .filter(Boolean);
  if (added.length === 0) throw new InvalidArgumentError("Write a list, such as none,global,full.");
  return [...earlier, ...added];
}

function addOption(option: string, earlier: string[] = []): string[] {
  // sbatch would take any other word for the script to run.
  if (!/^--?[a-z]/i.test(option))
    throw new InvalidArgumentError("Give each option with its value, such as --sbatch=--partition=gpu.");
  return [...earlier, option];
}

async function run(
  data: string[],
  { json, slurm, sbatch, ...flags }: StudyFlags,
  args: string[],
): Promise<void> {
  if (sbatch && !slurm) throw new InputError("--sbatch is for --slurm. Add that, or leave --sbatch out.");
  const options = { ...flags, data, onEvent: narrator() };
  if (slurm) return submit(options, { sbatch, json }, args);
  const result = await resumably(flags.out, (signal) => study(platform, { ...options, signal }));
  if (json) printJson(result);
  else console.log("run" in result ? formatTask(flags.task!, result) : formatResults(result, flags.out));
  if ("variants" in result) warn(studyWarnings(result));
}

async function submit(
  options: StudyOptions,
  { sbatch = [], json }: Partial<StudyFlags>,
  args: string[],
): Promise<void> {
  const software = namesSoftware(options.adapter ?? "");
  // The runs will have the adapter that they ask Slurm for, whatever this machine has.
  const tasks = await prepareStudy(platform, { sizedFor: software ? "cpu" : "gpu", ...options });
  const logs = join(options.out, "slurm");
  const command = { program: [process.execPath, MAIN, "study"], args: withoutSlurm(args) };
  const jobs = await submitStudy({ folder: logs, command, tasks, options: sbatch, software });
  if (json) return printJson({ tasks, jobs });
  const runs = jobs.array ? `${counted(tasks.length, "run")} as job ${jobs.array}, and ` : "";
  console.log(`Submitted ${runs}the report as job ${jobs.report}. Their logs will be in ${logs}`);
}

/** The command's arguments, less those that are only about submitting it. */
function withoutSlurm(args: string[]): string[] {
  return args.filter((arg, at) => !/^--(slurm$|json$|sbatch(=|$))/.test(arg) && args[at - 1] !== "--sbatch");
}

function formatTask(task: number, { run, left }: TaskResult): string {
  const next =
    left.length > 0
      ? `Tasks left: ${left.join(", ")}.`
      : "For the results, repeat the command without --task.";
  return `Task ${task} is finished, in ${run}. ${next}`;
}

function formatResults({ test, ...results }: StudyMetrics, out: string): string {
  return [
    formatStudy(results),
    ...formatReaders(results.readers),
    ...curveVerdicts(results.learningCurves ?? [], results),
    ...(test
      ? [
          "The held-out groups, by the mean of the folds' models:",
          formatStudy({ ...test, primary: results.primary, seeds: results.seeds }),
          ...formatReaders(test.readers),
        ]
      : []),
    `The report is ${join(out, "report.html")}`,
  ].join("\n\n");
}
