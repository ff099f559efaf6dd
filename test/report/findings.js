// A made-up study, whose names would all do harm if they were taken for anything but text.
import { sum } from "#dist/evaluate/cases.js";
import { ruleOf } from "#dist/evaluate/decision.js";
import { subgroupsOf } from "#dist/evaluate/subgroups.js";
import { Random } from "#dist/random.js";
import { RECIPES } from "#dist/train/named-recipes.js";
import { labelDoubts } from "#dist/study/label-doubts.js";
import { readersOf } from "#dist/study/readers/columns.js";
import { compareReaders } from "#dist/study/readers/comparison.js";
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
  }));
  const predictions = byVariant.flat();
  return {
    name: "</title><i>study",
    version: "1.0.0",
    basis: { kind: "folds", folds: 2, sampleFolds: samples.map((_, at) => 1 + (at % 2)) },
    samples,
    warnings: ["<u>a warning</u>"],
    variants: Object.keys(mistakesByVariant).map((name) => variantOf(name, { alignment: name })),
    scored: { results: studyResults(predictions, CLASSES), predictions, closeUps, ...nothingMore(byVariant) },
  };
}

const nothingMore = (variants) => ({
  subgroups: variants.map(() => []),
  leaks: [],
  mistakes: variants.map(([prediction]) => [{ prediction, sides: [] }]),
});

export const SECRET = "Ferreira";

/**
 * Variants with a threshold for the first class, scored in folds, on a test and on other data, where they do worse.
 * Every id, name and path holds SECRET.
 */
export function fullStudyOf(classes, names, folds) {
  const validation = { samples: 80, groups: 40, sensitivity: 0.95, specificity: 0.7 };
  const point = { positive: classes[0], threshold: 0.25, rule: "sensitivity=0.95", abstainBelow: 0.65 };
  const decision = { temperature: 1.5, ...point, validation };
  const rule = ruleOf({ classes, decision });
  const context = { classes, positive: classes[0] };
  const decisions = new Map(names.map((name) => [name, decision]));
  const picture = `data:image/png;${SECRET}`;
  const sides = [{ modality: "image", picture, probabilities: classes.map(() => 0.5), maps: [] }];

  function setOf(key, count, skill, foldOf) {
    const samples = Array.from({ length: count }, (_, at) => ({
      image: { path: `/home/${SECRET}/${key}-${at}.png` },
      label: classes[at % classes.length],
      group: `${SECRET}-${key}-${Math.floor(at / (2 * classes.length))}`,
      columns: {
        doctor: at % 11 ? classes[(at + Number(at % 7 === 0)) % classes.length] : "",
        count: String((at % 6) + (at % classes.length ? 0 : 3)),
        site: at < 2 ? SECRET : ["north", "south"][Number(at > count / 2)],
      },
    }));
    const byVariant = names.map((variant, index) =>
      samples.map(({ image, group }, sample) => {
        const [label, random] = [sample % classes.length, new Random(key, index, sample)];
        const odds = classes.map((_, at) => Math.exp(random.normal() + (at === label) * (skill + index / 2)));
        const probabilities = odds.map((each) => each / sum(odds));
        const fold = foldOf(Math.floor(sample / (2 * classes.length)));
        return { variant, fold, sample, image: image.path, group, label, probabilities, rule };
      }),
    );
    const predictions = byVariant.flat();
    return {
      samples,
      byVariant,
      predictions,
      results: studyResults(predictions, classes, { decisions }),
      subgroups: byVariant.map((own) =>
        subgroupsOf(own, samples, { classes, by: ["site"], anonymous: true }),
      ),
      leaks: [],
      mistakes: byVariant.map(([prediction]) => [{ prediction, sides }]),
      readers: compareReaders(
        readersOf(["doctor", "count>=5"], samples, context),
        predictions,
        samples,
        context,
      ),
    };
  }

  const scored = setOf("folds", 240, 2, (group) => 1 + (group % folds));
  const test = setOf("test", 60, 2, () => 0);
  const doubts = labelDoubts(scored.predictions);
  const closeUps = scored.byVariant.map((predictions) => ({
    embedding: predictions.map((prediction, x) => ({ prediction, x: x % 31, y: x % 7 })),
    examples: [{ prediction: predictions[0], sides }],
  }));
  return {
    name: SECRET,
    version: "1.0.0",
    basis: {
      kind: "folds",
      folds,
      sampleFolds: [...scored.byVariant[0], ...test.byVariant[0]].map(({ fold }) => fold),
    },
    samples: [...scored.samples, ...test.samples],
    warnings: [`Found duplicates of /home/${SECRET}/a.png.`],
    variants: names.map((name) => {
      const variant = variantOf(name, { init: `/home/${SECRET}/start` });
      return { ...variant, runs: Array(folds).fill({ ...variant.runs[0], decision }) };
    }),
    scored: { ...scored, closeUps, test, review: { doubts, shown: [{ ...doubts[0], picture }] } },
    external: { ...setOf("external", 120, 0, () => 0), paths: [`/home/${SECRET}/far.csv`] },
  };
}
