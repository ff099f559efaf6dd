import type { Command } from "commander";
import { evaluate, evaluateOptions, type EvaluateOptions } from "../workflows/evaluate.js";
import { platform, printJson, type Flags } from "./common.js";
import { formatMetrics, formatSubgroups, warn } from "./metric-tables.js";
import { withFlags } from "./flags.js";
import { narrator } from "./narrator.js";

export function evaluateCommand(program: Command): void {
  const command = program
    .command("evaluate")
    .description("score a model on labelled data")
    .argument("<model>", "a model's, a run's or a study's folder, a file of weights, or hf:OWNER/NAME")
    .argument("<data...>", "manifests or folders");
  withFlags(command, evaluateOptions.shape).option("--json", "print the metrics as JSON").action(run);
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
