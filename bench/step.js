import { count, counts, printResult, runCommand, transformerCommand } from "./lib/command.js";
import { closeEngines, openEngines } from "./lib/engines.js";
import { benchmarkStep, defaultPairs, stepSpec } from "./lib/step-benchmark.js";
import { printProfile, profileStep } from "./profile.js";

const command = transformerCommand("Times a whole ViT-S/16 training step at 224 px, with the four losses.")
  .option(
    "--pairs <counts...>",
    "batch sizes, timed in turns (default: 16, or 2 on a software adapter)",
    counts,
  )
  .option("--depth <count>", "blocks in the model, for a shorter run (default: 12)", count)
  .option("--profile", "time each of our kernels instead");

async function profile(options) {
  const engines = await openEngines({ ...options, peers: false });
  const sizes = options.pairs ?? [defaultPairs(options, engines[0].adapter)];
  await closeEngines(engines);
  for (const pairs of sizes)
    printResult(await profileStep(stepSpec(pairs, options), options), options, printProfile);
}

await runCommand(command, async (options) => {
  if (options.profile) await profile(options);
  else printResult(await benchmarkStep(options), options);
});
