import type { Command } from "commander";
import { counted } from "../phrases.js";
import { train, type TrainOptions } from "../workflows/train.js";
import { platform, printJson, type Flags } from "./common.js";
import { formatMetrics } from "./metric-tables.js";
import { narrator } from "./narrator.js";
import { NO_TUNE, withRecipeFlags } from "./recipe-flags.js";
import { resumably } from "./resumably.js";

export function trainCommand(program: Command): void {
  const command = program
    .command("train")
    .description("train a model; the same command again resumes")
    .argument("<data...>", "manifests or folders")
    .requiredOption("--out <run>", "the folder for the run");
  withRecipeFlags(command)
    .option(...NO_TUNE)
    .option("--json", "print the result as JSON")
    .action(run);
}

async function run(data: string[], { json, ...flags }: Flags<TrainOptions, "data">): Promise<void> {
  const result = await resumably(flags.out, (signal) =>
    train(platform, { ...flags, data, signal, onEvent: narrator() }),
  );
  if (json) return printJson(result);
  const { model, epoch, epochs, chosenBy, test } = result;
  const which =
    chosenBy === "last epoch" ? "the last epoch" : `epoch ${epoch}, which had the lowest validation loss,`;
  console.log(`Trained for ${counted(epochs, "epoch")}. The model of ${which} is in ${model}`);
  if (test) console.log(`\nOn the held-out test groups:\n${formatMetrics(test)}`);
}
