import { Option } from "commander";
import { benchmarkCommand, count, printResult, runCommand } from "./lib/command.js";
import { benchmarkLayers } from "./lib/conv-benchmark.js";
import { benchmarkResnet } from "./lib/resnet-benchmark.js";
import { printTable } from "./lib/table.js";
import { printProfile, profileResnet } from "./profile.js";

const PARTS = { layers: benchmarkLayers, step: benchmarkResnet };

const command = benchmarkCommand(
  "Times the CNNs' heaviest layers in all three passes, and a whole ResNet-18 training step.",
)
  .option("--images <count>", "images in the batch (default: 32, or 4 on a software adapter)", count)
  .option("--resnet-size <pixels>", "the side of the step's images (default: 224)", count)
  .addOption(new Option("--only <part>", "time one of the two").choices(Object.keys(PARTS)))
  .option("--profile", "time each of our kernels in the step instead");

await runCommand(command, async (options) => {
  if (options.profile) return printResult(await profileResnet(options), options, printProfile);
  const results = [];
  for (const part of options.only ? [options.only] : Object.keys(PARTS)) {
    results.push(await PARTS[part](options));
    // Each table is printed as it ends, so a run that is cut short still shows something.
    if (options.json) continue;
    if (results.length > 1) console.log();
    printTable(results.at(-1));
  }
  if (options.json) printResult({ ...results[0], rows: results.flatMap(({ rows }) => rows) }, options);
});
