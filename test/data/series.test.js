import { test } from "uvu";
import * as assert from "uvu/assert";
import { chooseFrames, steadyTiming } from "#dist/data/images/series.js";

const chosen = (timing, file = {}) => chooseFrames(timing.times.length, timing, file);

test("a steady film gives every nth frame however long it is, as stored runs expect, though its clock wavers", () => {
  const { times, rate } = steadyTiming(30_000, 30000 / 1001);
  const wavering = times.map((time, at) => time + 0.04 * Math.sin(at / 50));
  const every30th = Array.from({ length: 1000 }, (_, taken) => 1 + 30 * taken);
  for (const each of [times, wavering]) assert.equal(chosen({ times: each, rate }), every30th);
  assert.equal(chosen(steadyTiming(30, 25), { frameRate: 2 }), [1, 14, 27]);
});

test("a rate that the times do not bear out counts for nothing", () => {
  const { times } = steadyTiming(18, 5);
  for (const rate of [1000, 10, 2, undefined]) assert.equal(chosen({ times, rate }), [1, 6, 11, 16]);
});

test("a frame that stays on screen is taken once, and so is the last", () => {
  assert.equal(chosen({ times: [0, 0.3, 0.4, 5.5, 6.01, 6.5, 6.6], end: 9 }), [1, 3, 5, 7]);
  assert.equal(chosen({ times: [0, 0.3, 0.4] }, { frameRate: 99 }), [1, 2, 3]);
});

test.run();
