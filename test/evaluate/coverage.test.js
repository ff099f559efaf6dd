// A small part of what scripts/interval-coverage.js simulates.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { coverageOf, differenceCoverageOf, seedCoverageOf, widthRatioOf } from "./simulation.js";

test("intervals cover the truth with few groups and few mistakes", () => {
  for (const [groups, truth] of [
    [8, 0.7],
    [8, 0.99],
    [30, 0.95],
  ]) {
    const setting = { groups, truth, correlation: 0.5 };
    const coverage = { ...coverageOf(setting, 200), ...differenceCoverageOf(setting, 100) };
    for (const [name, share] of Object.entries(coverage))
      assert.ok(share >= 0.9, `${name} of ${truth} in ${groups} groups: ${share}`);
  }
});

test("with many groups, they are little wider than the bootstrap's", () => {
  for (const [name, ratio] of Object.entries(widthRatioOf({ groups: 200, truth: 0.95, correlation: 0.5 }, 5)))
    assert.ok(ratio > 0.9 && ratio <= 1.2, `${name}: ${ratio}`);
});

test("where the seed matters, one seed's interval misses and that of three covers", () => {
  const setting = { groups: 30, truth: 0.8, correlation: 0.5, spread: 0.5, seeds: [1, 3] };
  for (const { seeds, name, coverage } of seedCoverageOf(setting, 80))
    assert.ok(seeds === 1 ? coverage < 0.8 : coverage >= 0.9, `${name} over ${seeds}: ${coverage}`);
});

test.run();
