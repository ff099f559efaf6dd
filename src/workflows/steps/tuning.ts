// Tuning that a long run gets without asking.
import { searchTuning } from "../../autograd/tuner/search.js";
import { option } from "../../errors.js";
import type { Device } from "../../gpu/device.js";
import { isMeasured } from "../../gpu/tuning.js";
import { estimateRun } from "../../train/estimate.js";
import type { Plan } from "../../train/plan.js";
import { describeDevice, type DeviceRequest } from "./device.js";
import type { Job } from "./job.js";

const MOST_SECONDS = 60;
/** A gain of a tenth then repays the search. */
const SHORTEST_REPAYING_SECONDS = 10 * MOST_SECONDS;

/** Tunes the device for `runs` new runs like this plan, if its tuning is a guess and they take long enough. */
export async function tuneIfItRepays(
  job: Job,
  device: Device,
  plan: Plan,
  request: DeviceRequest,
  runs: number = 1,
): Promise<void> {
  const { tunings } = job.platform;
  // A caller's device keeps the core and precision that it was opened with.
  const { core, precision } = request.device?.tuning ?? request;
  const choice = { core, precision };
  if (!tunings || isMeasured(device.adapter)) return;
  const cached = await tunings.load(device, choice);
  if (cached) {
    device.tuning = cached;
    return;
  }
  if (plan.recipe.pool || runs * (await estimateRun(device, plan)).seconds < SHORTEST_REPAYING_SECONDS)
    return;

  job.status(
    `Tuning the kernels for this GPU, once, for at most ${MOST_SECONDS} s. To skip that, use ${option("tune", false)}.`,
  );
  const started = performance.now();
  const progress = job.progress("Tuning");
  const onTrial = (): void =>
    progress(Math.min(Math.floor((performance.now() - started) / 1000), MOST_SECONDS - 1), MOST_SECONDS);
  progress(0, MOST_SECONDS);
  const best = await searchTuning(device, { choice, seconds: MOST_SECONDS, onTrial });
  progress(MOST_SECONDS, MOST_SECONDS);
  // With no winner, the self-test before training says what is wrong.
  if (!best) return;
  device.tuning = best;
  job.status(`Tuned: ${describeDevice(device)}`);
  await tunings
    .save(device, choice, best)
    .catch((cause: Error) => job.note(`The tuning was not cached: ${cause.message}`));
}
