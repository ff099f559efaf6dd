import { benchmarkCommand, count, printResult, runCommand } from "./lib/command.js";
import { benchmarkGemm, printGemm } from "./lib/gemm-benchmark.js";

const command = benchmarkCommand("Times ViT-S's matrix products beside the adapter's ceilings.").option(
  "--images <count>",
  "images of 197 tokens (default: 32, or 4 on a software adapter)",
  count,
);

await runCommand(command, async (options) => {
  if (options.peers)
    console.error("This benchmark's yardsticks are the adapter's ceilings, so it runs no peers.");
  printResult(await benchmarkGemm(options), options, printGemm);
});
