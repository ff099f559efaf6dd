import type { Command } from "commander";
import type { ColumnNames } from "../data/tables/columns.js";
import type { Modality } from "../data/dataset.js";
import { assess } from "../evaluate/assessment.js";
import { Classifier, framingOf, predictCases } from "../evaluate/classifier.js";
import type { Choice } from "../gpu/tuning.js";
import { openDataset } from "../node/datasets.js";
import {
  fetchClassifier,
  forInference,
  onDevice,
  printJson,
  withDataFlags,
  withDeviceFlags,
} from "./common.js";
import { formatMetrics } from "./metric-tables.js";
import { counting, say } from "./progress.js";

interface EvaluateFlags extends Choice {
  modality?: Modality;
  column?: ColumnNames;
  json?: boolean;
}

export function evaluateCommand(program: Command): void {
  const command = program
    .command("evaluate")
    .description("score a model on labelled data")
    .argument("<model>", "a model's or a run's folder, or hf:OWNER/NAME")
    .argument("<data...>", "manifests or folders");
  withDeviceFlags(withDataFlags(command)).option("--json", "print the metrics as JSON").action(score);
}

async function score(reference: string, paths: string[], flags: EvaluateFlags): Promise<void> {
  const { modality = "image" } = flags;
  const model = await fetchClassifier(reference);
  const dataset = await openDataset(paths, {
    framing: framingOf(model),
    views: ["evaluation"],
    modalities: [modality],
    columns: flags.column,
    onProgress: counting("Reading images"),
  });
  try {
    const { samples } = dataset;
    for (const warning of dataset.warnings) say(`Note: ${warning}`);
    if (new Set(samples.map(({ split }) => split)).size > 1) {
      say("Note: this scores all of the data's own splits together. To score one, name its folder.");
    }
    const cases = await onDevice(forInference(flags), async (device) =>
      predictCases(await Classifier.load(device, model), { dataset, samples, modality }, counting("Scoring")),
    );
    const metrics = assess(cases, model.classes);
    if (flags.json) printJson(metrics);
    else console.log(formatMetrics(metrics));
  } finally {
    await dataset.close();
  }
}
