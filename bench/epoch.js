import { count, printResult, runCommand, timingCommand } from "./lib/command.js";
import { benchmarkEpoch, printEpoch } from "./lib/epoch-benchmark.js";

const command = timingCommand(
  "Times whole epochs of the real trainer, with their uploads, validation, log and saves, beside as many bare steps.",
)
  .option("--data <manifest>", "the images to train on (default: synthetic pairs)")
  .option("--pairs <count>", "how many synthetic pairs (default: 800, or 10 on a software adapter)", count)
  .option("--recipe <name>", "the recipe, which starts from random weights (default: cpc-trans)");

await runCommand(command, async (options) => printResult(await benchmarkEpoch(options), options, printEpoch));
