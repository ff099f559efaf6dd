import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Command } from "commander";
import { kernelsWork } from "../autograd/open-device.js";
import { counted } from "../data/phrases.js";
import { InputError } from "../errors.js";
import { Classifier, evaluate } from "../evaluate/classifier.js";
import type { Metrics } from "../evaluate/metrics.js";
import type { Device } from "../gpu/device.js";
import type { Choice } from "../gpu/tuning.js";
import { openDataset } from "../node/datasets.js";
import { replaceJson } from "../node/files.js";
import { readModel } from "../node/model-folder.js";
import { RunFolder, type RunRecord } from "../node/run-folder.js";
import { planRun, type Plan } from "../train/plan.js";
import { bestEpoch, runTraining } from "../train/run.js";
import { onDevice, printJson } from "./common.js";
import { formatMetrics } from "./evaluate.js";
import { counting, say } from "./progress.js";
import { dataOptions, readDesign, withRecipeFlags, type RecipeFlags } from "./recipe-flags.js";
import { describePlan, narrate } from "./training-progress.js";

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
  const folder = await RunFolder.open(flags.out);
  const design = await readDesign(flags);
  const { recipe } = design;
  const dataset = await openDataset(paths, dataOptions(design, flags));
  try {
    const plan = planRun(design, dataset);
    // A resumed run keeps the kernels that it began with.
    const { record } = folder;
    const choice: Choice = {
      core: (flags.core ?? "auto") === "auto" ? record?.kernels.core : flags.core,
      precision: recipe.precision === "auto" ? record?.kernels.precision : recipe.precision,
    };
    const work = async (device: Device): Promise<void> => {
      await folder.claim(plan, device);
      if (record) await adoptKernels(device, record);
      await trainAndReport(device, plan, folder, flags);
    };
    await onDevice(choice, work, record && cannotMove(record));
  } finally {
    await dataset.close();
  }
}

function cannotMove({ adapter, kernels }: RunRecord): string {
  return `This run began on ${adapter} (${kernels.core} core, ${kernels.precision}), and needs those kernels. Resume it there, or choose another --out.`;
}

async function adoptKernels(device: Device, record: RunRecord): Promise<void> {
  device.tuning = record.kernels;
  if (record.adapter !== device.adapter.name && !(await kernelsWork(device)))
    throw new InputError(cannotMove(record));
}

async function trainAndReport(
  device: Device,
  plan: Plan,
  folder: RunFolder,
  flags: TrainFlags,
): Promise<void> {
  for (const line of describePlan(plan)) say(line);
  const log = await runTraining(device, plan, folder, narrate(plan));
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
): Promise<Metrics> {
  const file = join(folder.path, "test.json");
  if (existsSync(file)) return JSON.parse(await readFile(file, "utf8")) as Metrics;
  const classifier = await Classifier.load(device, await readModel(folder.modelPath));
  const subset = { dataset, samples: splits.test, modality: recipe.modality };
  const metrics = await evaluate(classifier, subset, counting("Scoring the test groups"));
  await replaceJson(file, metrics);
  return metrics;
}
