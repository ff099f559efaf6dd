import { test } from "uvu";
import * as assert from "uvu/assert";
import { Random } from "#dist/random.js";
import { labelDoubts } from "#dist/study/label-doubts.js";

/** 100 synthetic patients with 6 images each. A patient's images fool the model together. */
function predictionsWith(isRelabelled, groupOf = (sample) => String(Math.floor(sample / 6))) {
  return Array.from({ length: 600 }, (_, sample) => {
    const patient = Math.floor(sample / 6);
    const [truth, shared, own] = [patient % 3, new Random("patient", patient), new Random("image", sample)];
    const odds = [0, 1, 2].map((label) =>
      Math.exp(3 * (label === truth) + 1.2 * shared.normal() + 1.2 * own.normal()),
    );
    const probabilities = odds.map((each) => each / (odds[0] + odds[1] + odds[2]));
    return {
      sample,
      truth,
      group: groupOf(sample),
      label: (truth + Number(isRelabelled(sample))) % 3,
      probabilities,
    };
  });
}
const wrongAmong = (ranked) => ranked.slice(0, 30).filter(({ label, truth }) => label !== truth).length;
const leastProbable = (all) => all.toSorted((a, b) => a.probabilities[a.label] - b.probabilities[b.label]);

for (const [kind, isRelabelled] of [
  ["slips", (sample) => sample % 20 === 7],
  ["slips, and three whole patients", (sample) => sample % 50 === 7 || Math.floor(sample / 6) % 33 === 20],
]) {
  test(`planted errors come first, more than among the least probable labels: ${kind}`, () => {
    const predictions = predictionsWith(isRelabelled);
    const doubts = labelDoubts(predictions);
    const [found, before] = [doubts.map(({ prediction }) => prediction), leastProbable(predictions)].map(
      wrongAmong,
    );
    assert.ok(found > before && found >= 24, `${found}, against ${before}`);
    assert.is(doubts[0].suggested, doubts[0].prediction.truth);
    assert.is(
      doubts.some(({ ofGroup, prediction }) => ofGroup && prediction.label !== prediction.truth),
      kind !== "slips",
    );
  });
}

test("misfiled images, which join a group that has their wrong label, are not hidden by it", () => {
  const isMisfiled = (sample) => sample % 20 === 7;
  const predictions = predictionsWith(isMisfiled, (sample) =>
    String(Math.floor(sample / 6) + Number(isMisfiled(sample))),
  );
  const [found, before] = [
    labelDoubts(predictions).map(({ prediction }) => prediction),
    leastProbable(predictions),
  ].map(wrongAmong);
  assert.ok(found >= before - 1, `${found}, against ${before}`);
});

test("with no groups the model alone decides, and its seeds and variants give one doubt for each sample", () => {
  const predictions = predictionsWith((sample) => sample % 20 === 7, String);
  const doubts = labelDoubts([...predictions, ...predictions]);
  assert.is(doubts.length, 600);
  assert.ok(
    Math.abs(
      wrongAmong(doubts.map(({ prediction }) => prediction)) - wrongAmong(leastProbable(predictions)),
    ) <= 1,
  );
});

test.run();
