import { TSNE } from "@keckelt/tsne";
import * as Plot from "@observablehq/plot";
import { groupBy } from "../collections.js";
import { predictedClass } from "../evaluate/decision.js";
import { Random } from "../random.js";
import type { CloseUp, Scored } from "./findings.js";
import { colourOf, drawPanels, FAINT, INK, type Figure, type Key } from "./panels.js";

const STEPS = 500;
const SYMBOLS = ["circle", "square", "triangle", "diamond", "star", "cross"] as const;

/** Each step compares every pair of a fold's points, so this keeps the work the same for any number of folds. */
export function mostPointsIn(folds: number): number {
  return Math.floor(500 / Math.sqrt(folds));
}

function perplexityFor(points: number): number {
  return Math.max(1, Math.min(30, Math.floor((points - 1) / 3)));
}

/** The t-SNE of one model's features. The same features give the same picture. */
export function embed(features: number[][]): { x: number; y: number }[] {
  if (features.length < 2) return features.map(() => ({ x: 0, y: 0 }));
  const tsne = new TSNE({ perplexity: perplexityFor(features.length) });
  const random = new Random("t-SNE");
  // The library's only randomness, which would otherwise be Math.random.
  tsne.gaussRandom = () => random.normal();
  tsne.initDataRaw(features);
  for (let step = 0; step < STEPS; step++) tsne.step();
  return (tsne.getSolution() as number[][]).map(([x, y]) => ({ x, y }));
}

export function embeddingFigure({ results, closeUps }: Scored): Figure {
  const keys = results.classes.map((label, at) => ({
    label,
    colour: colourOf(at),
    symbol: SYMBOLS[at % SYMBOLS.length],
  }));
  const isWrong = ({ prediction }: CloseUp["embedding"][number]): boolean =>
    predictedClass(prediction) !== prediction.label;
  const spaces = results.variants.flatMap(({ name, folds }, at) =>
    [...groupBy(closeUps[at].embedding, ({ prediction }) => prediction.fold)].map(([fold, embedding]) => ({
      title: folds.length > 1 ? `${name}, fold ${fold}` : name,
      embedding,
    })),
  );
  const panels = spaces.map(({ title, embedding }) => ({
    title,
    plot: {
      ...{ marginRight: 8, marginBottom: 8, marginLeft: 8, inset: 14 },
      x: { axis: null },
      y: { axis: null },
      marks: [
        Plot.frame({ stroke: FAINT }),
        keys.map(({ colour, symbol }, label) =>
          Plot.dot(
            embedding.filter(({ prediction }) => prediction.label === label),
            { x: "x", y: "y", r: 3, symbol, fill: colour, fillOpacity: 0.85 },
          ),
        ),
        Plot.dot(embedding.filter(isWrong), { x: "x", y: "y", r: 6, stroke: INK, strokeWidth: 1 }),
      ],
    },
  }));
  const mistake: Key = { label: "misclassified", colour: INK, symbol: "ring" };
  const side = panels.length > 2 ? 320 : 420;
  return drawPanels(panels, { width: side, height: side, legend: [...keys, mistake] });
}
