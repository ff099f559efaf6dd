// Synthetic tests whose true scores are known, with images that fail together in their groups.
import jStat from "jstat";
import { differenceOf } from "#dist/evaluate/intervals.js";
import { estimateScores } from "#dist/evaluate/jackknife.js";
import { scorerOf } from "#dist/evaluate/scores.js";
import { differencesOverSeeds, scoresOverSeeds } from "#dist/evaluate/seeds.js";
import { Random } from "#dist/random.js";

const quantile = (share) => jStat.normal.inv(share, 0, 1);

/** How far each class lies from the boundary, in standard deviations, for a metric to have a true value. */
const SEPARATIONS = { accuracy: quantile, auc: (truth) => quantile(truth) / Math.SQRT2 };

/** With two equal classes, these all have the true accuracy. */
const MEASURES = {
  accuracy: {
    accuracy: (scores) => scores.accuracy,
    "balanced accuracy": (scores) => scores.balancedAccuracy,
    sensitivity: (scores) => scores.perClass[1].sensitivity,
    precision: (scores) => scores.perClass[1].precision,
    F1: (scores) => scores.perClass[1].f1,
  },
  auc: { AUC: (scores) => scores.auc },
};

/** Groups of 1 to 9 images of one class. `correlation` is the share of a score's variance that is its group's. */
function noiseOf({ groups, correlation }, random) {
  return Array.from({ length: groups }, (_, group) => {
    const shared = Math.sqrt(correlation) * random.normal();
    return Array.from({ length: 1 + random.below(9) }, () => ({
      group,
      noise: shared + Math.sqrt(1 - correlation) * random.normal(),
    }));
  }).flat();
}

function casesOf(noises, separation) {
  return noises.map(({ group, noise }) => {
    const label = group % 2;
    const probability = 1 / (1 + Math.exp((label ? -1 : 1) * (separation + noise)));
    return { group: String(group), label, probabilities: [1 - probability, probability] };
  });
}

function* draws(setting, count) {
  for (let draw = 0; draw < count; draw++)
    yield noiseOf(setting, new Random("simulation", setting.groups, Math.round(100 * setting.truth), draw));
}

const covers = (interval, truth) => interval !== null && interval[0] <= truth && truth <= interval[1];

/** For each metric, the share of `count` tests whose interval holds the truth. No interval counts as a miss. */
export function coverageOf(setting, count) {
  const coverage = {};
  for (const [kind, measures] of Object.entries(MEASURES)) {
    for (const noises of draws(setting, count)) {
      const scores = estimateScores(casesOf(noises, SEPARATIONS[kind](setting.truth)), 2);
      for (const [name, pick] of Object.entries(measures))
        coverage[name] = (coverage[name] ?? 0) + covers(pick(scores).interval, setting.truth) / count;
    }
  }
  return coverage;
}

/** The same for a paired difference from a model that is 0.05 worse, and shares half of the noise. */
export function differenceCoverageOf(setting, count) {
  const coverage = {};
  for (const kind of Object.keys(MEASURES)) {
    const random = new Random("second model");
    for (const noises of draws(setting, count)) {
      const others = noises.map((each) => ({ ...each, noise: (each.noise + random.normal()) / Math.SQRT2 }));
      const [a, b] = [noises, others].map(
        (each, worse) =>
          estimateScores(casesOf(each, SEPARATIONS[kind](setting.truth - 0.05 * worse)), 2)[kind],
      );
      const name = `difference in ${kind}`;
      coverage[name] = (coverage[name] ?? 0) + covers(differenceOf(a, b).interval, 0.05) / count;
    }
  }
  return coverage;
}

/**
 * The same for means over each number of `seeds`, and for their differences from a model that is 0.05 less accurate.
 * A seed moves a model's separation by a normal draw of deviation `spread`, and has half of the noise to itself.
 * `width` is the intervals' mean, over that of the normal interval which the estimates' true deviation would give.
 */
export function seedCoverageOf({ seeds, spread, ...setting }, count) {
  const separations = [0, 0.05].map((worse) => quantile(setting.truth - worse) * Math.hypot(1, spread));
  const [truths, lesser] = separations.map((separation) => ({
    accuracy: jStat.normal.cdf(separation, 0, Math.hypot(1, spread)),
    auc: jStat.normal.cdf(separation, 0, Math.hypot(Math.SQRT1_2, spread)),
  }));
  const random = new Random("seeds");
  const tests = Array.from(draws(setting, count), (noises) =>
    separations.map((separation) =>
      Array.from({ length: Math.max(...seeds) }, () => {
        const own = noises.map((each) => ({ ...each, noise: (each.noise + random.normal()) / Math.SQRT2 }));
        return estimateScores(casesOf(own, separation + spread * random.normal()), 2);
      }),
    ),
  );
  const summary = (estimates, truth) => {
    const widths = estimates.map(({ interval: [low, high] }) => high - low);
    const errors = estimates.map(({ value }) => (value - truth) ** 2);
    return {
      coverage: jStat.mean(estimates.map(({ interval }) => Number(covers(interval, truth)))),
      width: jStat.mean(widths) / (2 * quantile(0.975) * Math.sqrt(jStat.mean(errors))),
    };
  };
  return seeds.flatMap((used) => {
    const own = tests.map(([a]) => scoresOverSeeds(a.slice(0, used)));
    const gaps = tests.map(([a, b]) => differencesOverSeeds(a.slice(0, used), b.slice(0, used)));
    return Object.keys(truths).flatMap((kind) => [
      {
        seeds: used,
        name: kind,
        ...summary(
          own.map((each) => each[kind]),
          truths[kind],
        ),
      },
      {
        seeds: used,
        name: `difference in ${kind}`,
        ...summary(
          gaps.map((each) => each[kind]),
          truths[kind] - lesser[kind],
        ),
      },
    ]);
  });
}

/** For each metric, the intervals' mean width over that of the percentile bootstrap of whole groups. */
export function widthRatioOf(setting, count, resamples = 400) {
  const ratios = {};
  for (const [kind, measures] of Object.entries(MEASURES)) {
    const random = new Random("resamples");
    const tests = Array.from(draws(setting, count), (noises) => {
      const cases = casesOf(noises, SEPARATIONS[kind](setting.truth));
      const score = scorerOf(cases, 2);
      const resampled = Array.from({ length: resamples }, () => {
        const times = new Int32Array(setting.groups);
        for (let drawn = 0; drawn < setting.groups; drawn++) times[random.below(setting.groups)]++;
        return score(Float64Array.from(noises.map(({ group }) => times[group])));
      });
      return { scores: estimateScores(cases, 2), resampled };
    });
    for (const [name, pick] of Object.entries(measures)) {
      const meanWidth = (intervalOf) => jStat.mean(tests.map(intervalOf).map(([low, high]) => high - low));
      ratios[name] =
        meanWidth(({ scores }) => pick(scores).interval) /
        meanWidth(({ resampled }) =>
          [0.025, 0.975].map((end) => jStat.percentile(resampled.map(pick), end, true)),
        );
    }
  }
  return ratios;
}
