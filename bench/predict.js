import { count, printResult, runCommand, timingCommand } from "./lib/command.js";
import { benchmarkPrediction } from "./lib/predict-benchmark.js";

const command = timingCommand(
  "Times prediction by ViT-S/16 and ResNet-18 at 224 px, from decoded pictures to probabilities on the host.",
).option(
  "--images <count>",
  "pictures to predict in each run (default: 256, or 8 on a software adapter)",
  count,
);

await runCommand(command, async (options) => printResult(await benchmarkPrediction(options), options));
