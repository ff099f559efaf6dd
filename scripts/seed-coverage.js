// Prints the figures of docs/metrics.md for means over seeds: the lowest coverage, and the range of the widths.
import { groupBy } from "#dist/collections.js";
import { seedCoverageOf } from "../test/evaluate/simulation.js";

const TESTS = 400;

const rows = [30, 100].flatMap((groups) =>
  [0.8, 0.95].flatMap((truth) =>
    [0, 0.3].flatMap((spread) =>
      seedCoverageOf({ groups, truth, spread, correlation: 0.5, seeds: [1, 2, 3, 5] }, TESTS),
    ),
  ),
);
const table = {};
for (const own of groupBy(rows, ({ seeds, name }) => `${seeds} ${name}`).values()) {
  const lowest = Math.min(...own.map(({ coverage }) => coverage));
  const widths = own.map(({ width }) => width).sort((a, b) => a - b);
  (table[own[0].name] ??= {})[own[0].seeds] =
    `${(100 * lowest).toFixed(1)}%, ${widths[0].toFixed(1)} to ${widths.at(-1).toFixed(1)}`;
}
console.table(table);
