import type { Command } from "commander";
import { KERNEL_CORES } from "../autograd/cores/index.js";
import { searchTuning, type Trial } from "../autograd/tuner/search.js";
import type { Device } from "../gpu/device.js";
import type { Choice, Tuning } from "../gpu/tuning.js";
import { cacheTuning } from "../node/storage/tuning-cache.js";
import { choiceSchema } from "../workflows/steps/device.js";
import { onDevice, printJson } from "./common.js";
import { withFlags } from "./flags.js";
import { say } from "./progress.js";

type Flags = Choice & { json?: boolean };

export function tuneCommand(program: Command): void {
  const command = program
    .command("tune")
    .description("find this adapter's fastest kernels, and use them from now on");
  withFlags(command, choiceSchema.shape)
    .option("--json", "print every trial as JSON")
    .action((flags: Flags) => onDevice(flags, (device) => tune(device, flags)));
}

async function tune(device: Device, { json, ...choice }: Flags): Promise<void> {
  const trials: Trial[] = [];
  const onTrial = (trial: Trial): void => {
    const { workload, tuning, ms, verdict } = trial;
    const outcome = ms === undefined ? verdict : `${ms.toFixed(2)} ms`;
    say(
      `${trials.push(trial)}  ${tuning.core}, ${tuning.precision}  ${settingsOf(tuning)[workload]}  ${outcome}`,
    );
  };
  const best = await searchTuning(device, { choice, onTrial });
  if (!best)
    throw new Error(
      "This driver gave wrong results, so nothing was cached. Update it, or try another --core.",
    );
  const cache = await cacheTuning(device, choice, best);
  if (json) return printJson({ adapter: device.adapter, best, cache, trials });
  console.log(
    [
      `The fastest is the ${best.core} core in ${best.precision}, with`,
      ...Object.values(settingsOf(best)),
    ].join("\n  "),
  );
  console.log(`New runs will use it; delete ${cache} to undo that.`);
}

function settingsOf({
  core,
  tiles,
  convolutionTiles,
  attention,
  winograd,
  busyGroups,
}: Tuning): Record<Trial["workload"], string> {
  return {
    products: `products ${JSON.stringify({ ...tiles[core], busyGroups })}`,
    attention:
      KERNEL_CORES[core].attentionTilesToTry.length > 0
        ? `attention ${JSON.stringify(attention)}`
        : "attention",
    convolutions: `convolutions ${JSON.stringify({ ...convolutionTiles[core], winograd })}`,
  };
}
