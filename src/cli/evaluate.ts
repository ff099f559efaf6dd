import type { Command } from "commander";
import { evaluate, type EvaluateOptions } from "../workflows/evaluate.js";
import { platform, printJson, withDeviceFlags, type Flags } from "./common.js";
import { withDataFlags } from "./data-flags.js";
import { formatMetrics, formatSubgroups, warn } from "./metric-tables.js";
import { narrator } from "./narrator.js";
import { VIEWS, withDecisionFlags, withSubgroupFlag } from "./result-flags.js";

export function evaluateCommand(program: Command): void {
  const command = program
    .command("evaluate")
    .description("score a model on labelled data")
    .argument("<model>", "a model's, a run's or a study's folder, a file of weights, or hf:OWNER/NAME")
    .argument("<data...>", "manifests or folders");
  withDeviceFlags(withSubgroupFlag(withDecisionFlags(withDataFlags(command))))
    .option(...VIEWS)
    .option("--predictions <file>", "write each sample's prediction to a CSV file")
    .option("--scores <file>", "write the metrics to a JSON file, which export can put on the model's card")
    .option("--json", "print the metrics as JSON")
    .action(run);
}

async function run(
  model: string,
  data: string[],
  { json, ...flags }: Flags<EvaluateOptions, "model" | "data">,
): Promise<void> {
  const metrics = await evaluate(platform, { ...flags, model, data, onEvent: narrator() });
  if (json) printJson(metrics);
  else console.log([formatMetrics(metrics), ...formatSubgroups(metrics)].join("\n\n"));
  warn(metrics.warnings);
}
