import type { Command } from "commander";
import { counted } from "../phrases.js";
import { train, trainOptions, type TrainOptions, type TrainResult } from "../workflows/train.js";
import { platform, printJson, type Flags } from "./common.js";
import { describeDecision, formatHeadline, formatMetrics, warn } from "./metric-tables.js";
import { withFlags } from "./flags.js";
import { narrator } from "./narrator.js";
import { resumably } from "./resumably.js";

export function trainCommand(program: Command): void {
  const command = program
    .command("train")
    .description("train a model; the same command again resumes")
    .argument("<data...>", "manifests or folders");
  withFlags(command, trainOptions.shape).option("--json", "print the result as JSON").action(run);
}

async function run(data: string[], { json, ...flags }: Flags<TrainOptions, "data">): Promise<void> {
  const result = await resumably(flags.out, (signal) =>
    train(platform, { ...flags, data, signal, onEvent: narrator() }),
  );
  if (json) printJson(result);
  else printResult(result);
  warn(result.warnings);
}

function printResult({ model, epoch, epochs, chosenBy, decision, test, headline }: TrainResult): void {
  const which =
    chosenBy === "last epoch" ? "the last epoch" : `epoch ${epoch}, which had the lowest ${chosenBy},`;
  console.log(`Trained for ${counted(epochs, "epoch")}. The model of ${which} is in ${model}`);
  if (decision) console.log(describeDecision(decision));
  if (test) console.log(`\nOn the held-out test groups:\n${formatMetrics(test)}`);
  // The tables are longer than a screen, and the last line is the one that gets quoted.
  if (headline) console.log(`\n${formatHeadline(headline)}`);
}
