import * as Plot from "@observablehq/plot";
import type { EpochLog } from "../train/checkpoint.js";
import { CLASSIFICATION_LOSS, LOSS_NAMES } from "../train/objectives/index.js";
import type { Variant } from "./findings.js";
import { axis, colourOf, drawPanels, INK, type Figure, type Key } from "./panels.js";

interface Series {
  label: string;
  valueOf(epoch: EpochLog): number | undefined;
}

export function lossFigure(variants: Variant[]): Figure {
  const training: Series = { label: "training", valueOf: ({ losses }) => losses[CLASSIFICATION_LOSS] };
  const validation: Series = {
    label: "validation",
    valueOf: ({ validation }) => validation?.weightedLoss ?? validation?.loss,
  };
  return curves(variants, "Cross-entropy", [training, validation], { keptOn: validation });
}

/** The terms of the loss. One that a variant lacks may be logged as 0. */
export function lossTermsFigure(variants: Variant[]): Figure {
  const terms = LOSS_NAMES.map((label): Series => ({
    label,
    valueOf: ({ losses }) => losses[label] || undefined,
  }));
  return curves(variants, "Training loss", terms);
}

export function mapEntropyFigure(variants: Variant[]): Figure {
  return curves(variants, "Entropy", [{ label: "map entropy", valueOf: ({ mapEntropy }) => mapEntropy }]);
}

/** A panel for each variant, all on one scale, with a line for each series and fold. */
function curves(
  variants: Variant[],
  label: string,
  series: Series[],
  { keptOn }: { keptOn?: Series } = {},
): Figure {
  const epochs = variants.flatMap(({ runs }) => runs.flatMap(({ log }) => log));
  const shown = series.filter((each) => epochs.some((epoch) => each.valueOf(epoch) !== undefined));
  const highest = epochs.reduce(
    (most, epoch) => Math.max(most, ...shown.map((each) => each.valueOf(epoch) ?? 0)),
    0,
  );
  const last = epochs.reduce((most, { epoch }) => Math.max(most, epoch), 2);
  const marked = keptOn && shown.includes(keptOn) ? keptOn : undefined;

  const panels = variants.map(({ name, runs }) => ({
    title: name,
    plot: {
      x: axis("Epoch", { domain: [1, last], ticks: Math.min(5, last - 1), tickFormat: "d", inset: 8 }),
      y: axis(label, { domain: [0, highest], nice: true, grid: true, ticks: 5 }),
      marks: runs.map(({ log, keptEpoch }) => [
        shown.map((each, at) =>
          Plot.line(log, {
            x: "epoch",
            y: (epoch: EpochLog) => each.valueOf(epoch),
            stroke: colourOf(at),
            strokeWidth: runs.length > 1 ? 1 : 1.5,
            // A line of one point would not show.
            marker: log.length === 1 && "dot",
          }),
        ),
        marked &&
          Plot.dot([log[keptEpoch - 1]], { x: "epoch", y: (epoch: EpochLog) => marked.valueOf(epoch), r: 4 }),
      ]),
    },
  }));
  const legend: Key[] = shown.map(({ label }, at) => ({ label, colour: colourOf(at) }));
  if (marked) legend.push({ label: "kept epoch", colour: INK, symbol: "ring" });
  return drawPanels(panels, { width: variants.length > 2 ? 320 : 480, height: 250, legend });
}
