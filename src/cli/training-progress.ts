import { counted } from "../phrases.js";
import { LOSS_NAMES } from "../models/cross-modal.js";
import { describeArchitecture } from "../models/layout.js";
import type { EpochLog } from "../train/checkpoint.js";
import type { Plan } from "../train/plan.js";
import type { RunObserver } from "../train/run.js";
import { counting, formatDuration, say, showProgress } from "./progress.js";

export function describePlan({ recipe, architecture, dataset, splits, notes }: Plan): string[] {
  const start = recipe.init === "none" ? "random weights" : [recipe.init].flat().join(" and ");
  return [
    `Model: ${describeArchitecture(architecture)}, from ${start}`,
    `Samples: ${splits.train.length} for training, ${splits.validation.length} for validation, ${splits.test.length} for the test`,
    ...[...dataset.warnings, ...notes].map((note) => `Note: ${note}`),
  ];
}

/** Shows a run's progress, and a line for each epoch. */
export function narrate({ recipe, splits }: Plan): RunObserver {
  // The clock starts after the first step, which compiles the kernels.
  let since: { time: number; steps: number; images: number } | undefined;
  return {
    onFeatures: counting("Computing the frozen backbones' features"),
    onStart({ epochsDone, stepsDone, partSize }) {
      if (stepsDone > 0) say(`Resuming after step ${stepsDone} of epoch ${epochsDone + 1}.`);
      else if (epochsDone > 0) say(`Resuming after epoch ${epochsDone}.`);
      if (partSize < Math.min(recipe.batch, splits.train.length))
        say(`To fit the device, each batch runs in parts of ${partSize}.`);
      showProgress("Compiling kernels", 0, 1);
    },
    onStep({ epoch, step, steps, images, loss }) {
      const [done, total] = [(epoch - 1) * steps + step, recipe.epochs * steps];
      let detail = `loss ${loss.toFixed(3)}`;
      if (since) {
        const seconds = (performance.now() - since.time) / 1000;
        since = { time: since.time, steps: since.steps + 1, images: since.images + images };
        const left = formatDuration(((total - done) * seconds) / since.steps);
        detail += `  ${(since.images / seconds).toFixed(1)} images/s  ${left} left${recipe.patience > 0 ? " at most" : ""}`;
      }
      since ??= { time: performance.now(), steps: 0, images: 0 };
      showProgress(`epoch ${epoch}/${recipe.epochs}`, done, total, detail);
    },
    onEpoch: (epoch) => say(describeEpoch(epoch, recipe.epochs)),
    onEarlyStop: () =>
      say(`Stopping early: the validation loss has not fallen for ${counted(recipe.patience, "epoch")}.`),
  };
}

function describeEpoch(
  { epoch, losses, validation, skippedSteps, seconds }: EpochLog,
  epochs: number,
): string {
  const terms = LOSS_NAMES.filter((name) => name === "image" || losses[name] !== 0);
  return [
    `epoch ${epoch}/${epochs}`,
    ...terms.map((name) => `${name} ${losses[name].toFixed(4)}`),
    ...(validation
      ? [`validation loss ${validation.loss.toFixed(4)}, accuracy ${validation.accuracy.toFixed(3)}`]
      : []),
    ...(skippedSteps > 0 ? [`${counted(skippedSteps, "step")} skipped so far for f16 overflow`] : []),
    formatDuration(seconds),
  ].join("  ");
}
