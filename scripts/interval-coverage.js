// Prints the table of docs/metrics.md: how often the 95% intervals cover, and how wide they are, at worst.
import { coverageOf, differenceCoverageOf, widthRatioOf } from "../test/evaluate/simulation.js";

const TRUTHS = [0.7, 0.9, 0.95, 0.99];
const CORRELATIONS = [0.1, 0.5];

function worst(groups, measure, pick) {
  const results = CORRELATIONS.flatMap((correlation) =>
    TRUTHS.map((truth) => measure({ groups, correlation, truth })),
  );
  return Object.fromEntries(
    Object.keys(results[0]).map((name) => [
      name,
      Number(pick(...results.map((each) => each[name])).toFixed(3)),
    ]),
  );
}

const table = {};
for (const groups of [8, 30, 200]) {
  const tests = groups < 200 ? 1000 : 400;
  const measure = (setting) => ({
    ...coverageOf(setting, tests),
    ...differenceCoverageOf(setting, tests / 2),
  });
  table[`lowest coverage, ${groups} groups`] = worst(groups, measure, Math.min);
}
table["largest width over the bootstrap's, 200 groups"] = worst(
  200,
  (setting) => widthRatioOf(setting, 30),
  Math.max,
);
console.table(table);
