import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Command } from "commander";
import { counted } from "../phrases.js";
import { assess, type Assessment } from "../evaluate/assessment.js";
import { Classifier, predictCases } from "../evaluate/classifier.js";
import type { Device } from "../gpu/device.js";
import { decodeJson } from "../models/io/json.js";
import { openDataset } from "../node/datasets.js";
import { replaceJson } from "../node/storage/files.js";
import { readModel } from "../node/storage/model-folder.js";
import { RunFolder } from "../node/run-folder.js";
import { planRun, type Plan } from "../train/plan.js";
import { bestEpoch } from "../train/run.js";
import { printJson } from "./common.js";
import { formatMetrics } from "./metric-tables.js";
import { counting } from "./progress.js";
import { dataOptions, readDesign, withRecipeFlags, type RecipeFlags } from "./recipe-flags.js";
import { trainRun, type TrainedRun } from "./train-run.js";

interface TrainFlags extends RecipeFlags {
  out: string;
  json?: boolean;
}

export function trainCommand(program: Command): void {
  const command = program
    .command("train")
    .description("train a model; the same command again resumes")
    .argument("<data...>", "manifests or folders")
    .requiredOption("--out <run>", "the folder for the run");
  withRecipeFlags(command).option("--json", "print the result as JSON").action(train);
}

async function train(paths: string[], flags: TrainFlags): Promise<void> {
  // Refuses a folder of other files before the slow work of reading a model and the images.
  await RunFolder.open(flags.out);
  const design = await readDesign(flags);
  const dataset = await openDataset(paths, dataOptions(design, flags));
  try {
    const plan = planRun(design, dataset);
    const options = { out: flags.out, core: flags.core, source: { paths, columns: flags.column } };
    await trainRun(plan, options, (run) => printResult(run, plan, flags));
  } finally {
    await dataset.close();
  }
}

async function printResult(
  { device, folder, log }: TrainedRun,
  plan: Plan,
  flags: TrainFlags,
): Promise<void> {
  const { epoch, validation } = bestEpoch(log, plan.recipe);
  const test = plan.splits.test.length > 0 ? await scoreTestOnce(device, plan, folder) : undefined;
  if (flags.json) return printJson({ model: folder.modelPath, epoch, validation, test });

  const which =
    validation && plan.recipe.validation > 0
      ? `epoch ${epoch}, which had the lowest validation loss,`
      : "the last epoch";
  console.log(`Trained for ${counted(log.length, "epoch")}. The model of ${which} is in ${folder.modelPath}`);
  if (test) console.log(`\nOn the held-out test groups:\n${formatMetrics(test)}`);
}

async function scoreTestOnce(
  device: Device,
  { dataset, splits, recipe }: Plan,
  folder: RunFolder,
): Promise<Assessment> {
  const file = join(folder.path, "test.json");
  if (existsSync(file)) return decodeJson(await readFile(file), file) as Assessment;
  const classifier = await Classifier.load(device, await readModel(folder.modelPath));
  const subset = { dataset, samples: splits.test, modality: recipe.modality };
  const cases = await predictCases(classifier, subset, counting("Scoring the test groups"));
  const metrics = assess(cases, classifier.classes);
  await replaceJson(file, metrics);
  return metrics;
}
