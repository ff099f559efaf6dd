// A made-up study, whose names would all do harm if they were taken for anything but text.
import { RECIPES } from "#dist/train/recipe.js";
import { studyResults } from "#dist/study/results.js";

export const CLASSES = ["</text><script>alert(1)</script>", '=HYPERLINK("x");@a & b\u0007', "red"];
export const GROUP = "+1\"><img src=x onerror='alert(1)'>";

export function variantOf(name, changes = {}) {
  const recipe = { ...RECIPES.get("small"), epochs: 2, ...changes };
  const log = [1, 2].map((epoch) => ({
    epoch,
    lr: 0.1,
    losses: { image: 1 / epoch, paired: 1, global: 0.5, local: 0.1 },
    validation: { loss: epoch, accuracy: 0.5, auc: null },
  }));
  const run = { log, keptEpoch: 1, adapter: "<adapter>", kernels: { precision: "f32" } };
  return {
    name,
    recipe,
    architecture: { ...recipe.architecture, family: "vit", imageSize: recipe.imageSize },
    preprocessing: {
      interpolation: "bilinear",
      cropFraction: 0.875,
      cropMode: "center",
      mean: [0.5],
      std: [0.5],
    },
    runs: [run, run],
  };
}

/** 60 images in 2 folds. Each variant gets that many of the first wrong. */
export function studyOf(mistakesByVariant) {
  const samples = Array.from({ length: 60 }, (_, at) => ({
    image: { path: `-${at}<b>.png` },
    label: CLASSES[at % 3],
    group: `${GROUP}${at % 30}`,
  }));
  const byVariant = Object.entries(mistakesByVariant).map(([variant, wrong]) =>
    samples.map(({ image, group }, sample) => {
      const label = sample % 3;
      const [guess, doubt] = [sample < wrong ? (label + 1) % 3 : label, 0.3 - sample / 250];
      const probabilities = CLASSES.map((_, at) => (at === guess ? 1 - 2 * doubt : doubt));
      return { variant, fold: 1 + (sample % 2), sample, image: image.path, group, label, probabilities };
    }),
  );
  const closeUps = byVariant.map((predictions) => ({
    embedding: predictions.map((prediction, x) => ({ prediction, x, y: x % 7 })),
    examples: [],
    mistakes: [{ prediction: predictions[0] }],
  }));
  const predictions = byVariant.flat();
  return {
    name: "</title><i>study",
    version: "1.0.0",
    basis: { kind: "folds", folds: 2 },
    samples,
    warnings: ["<u>a warning</u>"],
    variants: Object.keys(mistakesByVariant).map((name) => variantOf(name, { alignment: name })),
    scored: { results: studyResults(predictions, CLASSES), predictions, closeUps },
  };
}
