import { benchmarkAttention } from "./lib/attention-benchmark.js";
import { count, counts, printResult, runCommand, transformerCommand } from "./lib/command.js";

const command = transformerCommand("Times attention over 6 heads of 64: forward, and forward plus backward.")
  .option("--images <count>", "images in the batch (default: 32, or 4 on a software adapter)", count)
  .option("--tokens <counts...>", "sequence lengths (default: 197 577 1025)", counts);

await runCommand(command, async (options) => printResult(await benchmarkAttention(options), options));
