import type { Command } from "commander";
import { kernelsWork } from "../autograd/open-device.js";
import { withTuning } from "../autograd/self-test.js";
import type { Device } from "../gpu/device.js";
import type { Choice, Tuning } from "../gpu/tuning.js";
import { cacheTuning } from "../node/storage/tuning-cache.js";
import { candidatesFor, DIRECTIONS, tryCandidates, type Trial } from "../autograd/tuner/tune.js";
import { onDevice, printJson, withDeviceFlags } from "./common.js";
import { say } from "./progress.js";

export function tuneCommand(program: Command): void {
  const command = program
    .command("tune")
    .description("find this adapter's fastest tiles, and use them from now on");
  withDeviceFlags(command)
    .option("--json", "print every trial as JSON")
    .action((flags: Choice & { json?: boolean }) => onDevice(flags, (device) => tune(device, flags.json)));
}

async function tune(device: Device, json?: boolean): Promise<void> {
  // The first layer of ViT-S's MLP, at the benchmarks' batch sizes.
  const rows = 197 * (device.adapter.software ? 4 : 32);
  const workloads = DIRECTIONS.map((direction) => ({ direction, rows, inputs: 384, outputs: 1536 }));
  const tileOf = ({ core, tiles }: Tuning): string => JSON.stringify(tiles[core]);

  const candidates = candidatesFor(device);
  const trials: Trial[] = [];
  for await (const trial of tryCandidates(device, candidates, workloads)) {
    const outcome = trial.ms === undefined ? trial.verdict : `${trial.ms.toFixed(2)} ms`;
    say(`${trials.push(trial)}/${candidates.length}  ${tileOf(trial.tuning)}  ${outcome}`);
  }
  const [best] = trials.filter(({ ms }) => ms !== undefined).sort((a, b) => a.ms! - b.ms!);
  // The winner also shapes kernels that were not timed, such as attention.
  if (!best || !(await withTuning(device, best.tuning, () => kernelsWork(device))))
    throw new Error(
      "This driver gave wrong results, so nothing was cached. Update it, or try another --core.",
    );
  const cache = await cacheTuning(device, best.tuning);
  if (json) printJson({ adapter: device.adapter, best: best.tuning, cache, trials });
  else
    console.log(`The fastest is ${tileOf(best.tuning)}. New runs will use it; delete ${cache} to undo that.`);
}
