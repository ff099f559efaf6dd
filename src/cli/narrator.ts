// Puts a job's events into words, on stderr.
import { FEATURES } from "../models/given-features.js";
import { counted, formatDuration } from "../phrases.js";
import type { EpochLog } from "../train/checkpoint.js";
import type { Recipe } from "../train/recipe.js";
import type { StepReport } from "../train/trainer.js";
import type { JobEvent, RunOutline } from "../workflows/events.js";
import { Speedometer } from "../workflows/speedometer.js";
import { counting, formatBytes, say, showProgress, stopProgress } from "./progress.js";

export function narrator(): (event: JobEvent) => void {
  let run: { recipe: Recipe; speedometer: Speedometer };
  return (event) => {
    switch (event.kind) {
      case "status":
        return say(event.text);
      case "note":
        return say(`Note: ${event.text}`);
      case "progress":
        return counting(event.activity)(event.done, event.total);
      case "download":
        return showDownload(event.file, event.done, event.total);
      case "run":
        run = { recipe: event.recipe, speedometer: new Speedometer(event.recipe.epochs) };
        return say(describeRun(event));
      case "step":
        return showStep(event, run.recipe, run.speedometer);
      case "epoch":
        return say(describeEpoch(event, run.recipe.epochs));
    }
  };
}

function showDownload(file: string, done: number, total: number): void {
  if (done >= total) return stopProgress();
  showProgress(`Downloading ${file}`, done, total, `${formatBytes(done)} of ${formatBytes(total)}`);
}

function describeRun({ recipe, model, samples }: RunOutline): string {
  const start = recipe.init === "none" ? "random weights" : [recipe.init].flat().join(" and ");
  return (
    `Model: ${model}${recipe.architecture.name === FEATURES ? "" : `, from ${start}`}\n` +
    `Samples: ${samples.train} for training, ${samples.validation} for validation, ${samples.test} for the test`
  );
}

function showStep(report: StepReport, { epochs, patience }: Recipe, speedometer: Speedometer): void {
  const { epoch, step, steps, loss } = report;
  const speed = speedometer.after(report);
  let detail = `loss ${loss.toFixed(3)}`;
  if (speed) {
    const left = `${formatDuration(speed.secondsLeft)} left${patience > 0 ? " at most" : ""}`;
    detail += `  ${speed.imagesPerSecond.toFixed(1)} images/s  ${left}`;
  }
  showProgress(`epoch ${epoch}/${epochs}`, (epoch - 1) * steps + step, epochs * steps, detail);
}

function describeEpoch(
  { epoch, losses, mapEntropy, validation, skippedSteps, seconds }: EpochLog,
  epochs: number,
): string {
  const terms = Object.entries(losses).filter(([, value], index) => index === 0 || value !== 0);
  return [
    `epoch ${epoch}/${epochs}`,
    ...terms.map(([name, value]) => `${name} ${value.toFixed(4)}`),
    ...(mapEntropy === undefined ? [] : [`map entropy ${mapEntropy.toFixed(3)}`]),
    ...(validation
      ? [`validation loss ${validation.loss.toFixed(4)}, accuracy ${validation.accuracy.toFixed(3)}`]
      : []),
    ...(skippedSteps > 0 ? [`${counted(skippedSteps, "step")} skipped so far for f16 overflow`] : []),
    formatDuration(seconds),
  ].join("  ");
}
