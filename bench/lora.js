import { printResult, runCommand, timingCommand } from "./lib/command.js";
import { benchmarkLora } from "./lib/lora-benchmark.js";

const command = timingCommand(
  "Times a ViT-S/16 training step with low-rank adapters, beside one that trains every weight.",
);

await runCommand(command, async (options) => printResult(await benchmarkLora(options), options));
