import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import type { Dataset } from "../data/dataset.js";
import { classIndices } from "../data/labels.js";
import { counted } from "../phrases.js";
import { InputError } from "../errors.js";
import { Classifier, predictCases } from "../evaluate/classifier.js";
import { readModel } from "../node/storage/model-folder.js";
import { submitStudy } from "../node/slurm.js";
import { readStudyRecord, StudyFolder } from "../node/study-folder.js";
import { metricsFile } from "../node/study-outcome.js";
import { planFold, taskOf, type Task } from "../study/tasks.js";
import { forInference, onDevice, printJson } from "./common.js";
import { counting, say } from "./progress.js";
import {
  checkStudyFlags,
  readDesigns,
  withoutSlurm,
  withStudyFlags,
  type StudyFlags,
} from "./study-flags.js";
import { describeStudy, recordOfStudy, StudyData } from "./study-setup.js";
import { formatStudy } from "./study-tables.js";
import { trainRun } from "./train-run.js";

const MAIN = fileURLToPath(new URL("main.js", import.meta.url));

export function studyCommand(program: Command): void {
  const command = program
    .command("study")
    .description(
      "cross-validate and compare models, and write a report; the same command again does what is left",
    )
    .argument("<data...>", "manifests or folders");
  withStudyFlags(command).action((paths: string[], flags: StudyFlags) =>
    study(paths, flags, program.args.slice(1)),
  );
}

async function study(paths: string[], flags: StudyFlags, args: string[]): Promise<void> {
  // These are refused before the slow work of reading models and images.
  checkStudyFlags(flags);
  const chosen = chosenTask(flags);
  await readStudyRecord(flags.out);

  const data = new StudyData(paths, await readDesigns(flags), flags);
  try {
    const dataset = await data.of(chosen?.variant ?? 0);
    const folder = await StudyFolder.claim(flags.out, recordOfStudy(data, dataset, flags));
    for (const line of describeStudy(folder.record, dataset)) say(line);
    const finished = folder.tasks.length - folder.outstanding().length;
    if (finished > 0) say(`Finished already: ${finished} of ${counted(folder.tasks.length, "run")}.`);

    if (flags.slurm) return await submit(folder, flags, args);
    for (const task of chosen ? [chosen] : folder.tasks) {
      if (!folder.isFinished(task)) await trainAndTest(task, folder, data, flags);
    }
    if (chosen) printTask(chosen, folder, flags);
    else await conclude(folder, await data.any(), flags);
  } finally {
    await data.close();
  }
}

function chosenTask({ task, compare, folds }: StudyFlags): Task | undefined {
  if (task === undefined) return undefined;
  const variants = compare?.length ?? 1;
  if (task <= variants * folds) return taskOf(task, folds);
  throw new InputError(
    `--task ${task} is not one of this study's. With ${counted(variants, "variant")} and ${folds} folds, they are 1 to ${variants * folds}.`,
  );
}

async function trainAndTest(
  task: Task,
  study: StudyFolder,
  data: StudyData,
  { core }: StudyFlags,
): Promise<void> {
  const { variants, samples, classes, source } = study.record;
  say(`\nRun ${task.number} of ${study.tasks.length}: ${variants[task.variant].name}, fold ${task.fold}`);
  const folds = samples.map(({ fold }) => fold);
  const plan = planFold(data.designs[task.variant], await data.of(task.variant), folds, task.fold);
  await trainRun(plan, { out: study.runPath(task), source, core }, async ({ device, folder }) => {
    const classifier = await Classifier.load(device, await readModel(folder.modelPath));
    const subset = { dataset: plan.dataset, samples: plan.splits.test, modality: plan.recipe.modality };
    const cases = await predictCases(classifier, subset, counting("Scoring the test fold"));
    // A head kept from the starting model may order the classes its own way.
    const order = classIndices(classes, classifier.classes);
    await study.saveFold(
      task,
      cases.map(({ probabilities }) => order.map((index) => probabilities[index])),
    );
  });
}

function printTask(task: Task, folder: StudyFolder, { json }: StudyFlags): void {
  const [run, left] = [folder.runPath(task), folder.outstanding().map(({ number }) => number)];
  if (json) return printJson({ run, left });
  const next =
    left.length > 0
      ? `Tasks left: ${left.join(", ")}.`
      : "For the results, repeat the command without --task.";
  console.log(`Task ${task.number} is finished, in ${run}. ${next}`);
}

async function submit(folder: StudyFolder, { sbatch = [], json }: StudyFlags, args: string[]): Promise<void> {
  const tasks = folder.outstanding().map(({ number }) => number);
  const logs = join(folder.path, "slurm");
  const command = { program: [process.execPath, MAIN, "study"], args: withoutSlurm(args) };
  const jobs = await submitStudy({ folder: logs, command, tasks, options: sbatch });
  if (json) return printJson({ tasks, jobs });
  const runs = jobs.array ? `${counted(tasks.length, "run")} as job ${jobs.array}, and ` : "";
  console.log(`Submitted ${runs}the report as job ${jobs.report}. Their logs will be in ${logs}`);
}

async function conclude(folder: StudyFolder, dataset: Dataset, flags: StudyFlags): Promise<void> {
  const study = await folder.read();
  await folder.saveResults(study);
  // Loaded here, so that other commands need not wait for the plotting library.
  const { writeReport } = await import("../node/report.js");
  say("\nWriting the report");
  const options = { images: flags.images, onProgress: counting("Predicting") };
  const report = await onDevice(forInference(flags), (device) =>
    writeReport(folder.path, dataset, device, options),
  );
  if (flags.json) return printJson(metricsFile(study));
  console.log(`${formatStudy(study.results)}\n`);
  if (study.test)
    console.log(
      `The groups kept back, by the mean of the folds' models:\n\n${formatStudy(study.test.results)}\n`,
    );
  console.log(`The report is ${report}`);
}
