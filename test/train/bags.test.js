// The pooling heads and the clinical values' regressions, against PyTorch (test/reference/bags.py).
import { readFileSync } from "node:fs";
import * as assert from "uvu/assert";
import { answerBags } from "#dist/evaluate/bags/bag-answers.js";
import { bagOf, PART_ITEMS } from "#dist/evaluate/bags/bag.js";
import { cellsOf, kindsOf } from "#dist/evaluate/covariates/columns.js";
import { fitCovariates, withValues } from "#dist/evaluate/covariates/covariates.js";
import { softmaxOf } from "#dist/evaluate/logits.js";
import { givenOnly } from "#dist/models/covariates.js";
import { Random } from "#dist/random.js";
import { firstAttentionWeights, trainAttentionHead } from "#dist/train/bags/attention-head.js";
import { chooseHead } from "#dist/train/bags/choose-head.js";
import { standardisationOf } from "#dist/train/bags/lesson.js";
import { trainLinearHead } from "#dist/train/bags/linear-head.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose, failureOf } from "../support/expect.js";

const test = deviceSuite("bags");
const expected = JSON.parse(readFileSync(new URL("../fixtures/bags.json", import.meta.url), "utf8"));

const WIDTH = 10;
const wave = (key, length) =>
  Float32Array.from({ length }, (_, at) => Math.sin(key + at * (0.7 + 0.013 * at)));
const bags = [5, 1, 17, 9, 30, 3, 12, 7, 21, 2, 14, 6].map((size, at) => ({
  bag: bagOf(
    wave(at, size * WIDTH).map((value, place) => value + (place % WIDTH === at % 3)),
    WIDTH,
  ),
  label: at % 3,
  weight: [1, 0.5, 2][at % 3],
  fold: 1 + (at % 2),
}));
const lesson = { bags, classCount: 3, recipe: { epochs: 4, lr: 0.01, weightDecay: 0.1, seed: 0 } };
const answersOf = (device, { pooling, weights }, some) => answerBags(device, { ...pooling, weights }, some);

async function train(device, kind) {
  if (kind !== "attention") return trainLinearHead(device, kind, lesson);
  const first = firstAttentionWeights(await standardisationOf(bags.map(({ bag }) => bag)), 3, 0);
  for (const [at, { values }] of [...first.values()].slice(2).entries())
    values.set(wave(100 + at, values.length).map((value) => value / 4));
  return trainAttentionHead(device, lesson, first, { dropout: false });
}

for (const kind of ["mean", "mean-variance", "max", "attention"]) {
  test(`the ${kind} head trains as PyTorch's does, and its items' evidence adds up`, async ({ device }) => {
    const head = await train(device, kind);
    expectClose(
      head.epochs.map(({ loss }) => loss),
      expected[kind].losses,
      1e-4,
      "the losses",
    );
    expectClose([head.pooling.penalty ?? 0], [expected[kind].penalty ?? 0], 1e-6, "the penalty");
    const answers = await answersOf(
      device,
      head,
      bags.map(({ bag }) => bag),
    );
    expectClose(
      answers.flatMap(({ logits }) => logits),
      expected[kind].logits,
      1e-3,
      "the logits",
    );

    const margin = ([own, ...others]) => own - (others[0] + others[1]) / 2;
    const total = (await answers[4].evidenceFor(0)).reduce((a, b) => a + b);
    const bias = margin([...head.weights.get("pooling.classifier.bias").values]);
    expectClose([total + bias], [margin(answers[4].logits)], 1e-4, "the evidence");

    // The copies fill uneven parts. They change no head's answer, but for the variance's correction for few items.
    const items = await bags[4].bag.parts[0]();
    const copies = Math.ceil(PART_ITEMS / 30) + 1;
    const large = Float32Array.from({ length: copies * items.length }, (_, at) => {
      return items[Math.floor(at / WIDTH / copies) * WIDTH + (at % WIDTH)];
    });
    const [{ logits, evidenceFor }] = await answersOf(device, head, [bagOf(large, WIDTH)]);
    if (kind !== "mean-variance")
      expectClose(logits, answers[4].logits, 1e-4, "the logits of a bag in two parts");
    expectClose(
      [(await evidenceFor(0)).reduce((a, b) => a + b, bias)],
      [margin(logits)],
      1e-4,
      "its evidence",
    );
  });
}

test("auto finds the one item of many that holds the sign, and a resumed choice is the same", async ({
  device,
}) => {
  const random = new Random("rare");
  const rare = Array.from({ length: 24 }, (_, at) => {
    const features = Float32Array.from({ length: 40 * WIDTH }, () => random.normal());
    for (let column = 0; column < 3 * (at % 2); column++) features[7 * WIDTH + column] += 6;
    return { bag: bagOf(features, WIDTH), label: at % 2, weight: 1, fold: 1 + (Math.floor(at / 2) % 2) };
  });
  const kept = new Map();
  const remember = async (name, compute) => kept.get(name) ?? kept.set(name, await compute()).get(name);
  const choose = () => chooseHead(device, "auto", { ...lesson, bags: rare, classCount: 2 }, remember);
  const head = await choose();
  const evidence = await (await answersOf(device, head, [rare[1].bag]))[0].evidenceFor(1);
  assert.is(evidence.indexOf(Math.max(...evidence)), 7);
  assert.is(kept.size, 2);
  assert.equal(await choose(), head);
});

const patients = (cells, name = "count") =>
  cells.map((cell, at) => ({ group: `P${at}`, origin: `row ${at + 2}`, columns: { [name]: cell } }));

test("the values' regression and the join agree with PyTorch's", () => {
  const samples = patients(expected.covariates.counts.map((count) => String(count ?? "NA")));
  samples.forEach(({ columns }, at) => (columns.sex = at % 5 < 2 ? "M" : at % 2 ? "f" : "F"));
  const noise = wave(9, 3 * samples.length);
  const images = samples.map((_, at) =>
    softmaxOf([0, 1, 2].map((each) => noise[3 * at + each] + (each === at % 3))),
  );
  const known = samples.map((sample, at) => ({
    sample,
    label: at % 3,
    weight: 1,
    heldOut: { part: at % 2, images: images[at] },
  }));
  const { covariates } = fitCovariates(kindsOf(samples, ["count", "Sex"]), known, 3);
  const model = { classes: ["a", "b", "c"], covariates: { ...covariates, alone: {} } };
  for (const inputs of ["values", "both"])
    expectClose(
      withValues([givenOnly(inputs, model)], samples, images).flat(),
      expected.covariates[inputs],
      1e-5,
      inputs,
    );
});

test("a column that cannot serve is refused with its cause", async () => {
  const numbers = ["1", "2,5", "3", "4", "5", "6", ""];
  assert.equal(kindsOf(patients(numbers), ["count"]), [{ name: "count", kind: "number" }]);
  assert.is(kindsOf(patients(["1", "2", "3a", "1"]), ["count"])[0].kind, "category");
  const refusal = (cells, name = "count") => failureOf(() => kindsOf(patients(cells), [name]));
  assert.match(await refusal([...numbers, ">90"]), /row 9: the count ">90" is not a number.*Write the limit/);
  assert.match(
    await refusal([..."1234567"].map((digit) => `${digit}%`)),
    /row 2: the count "1%" is not a number/,
  );
  assert.equal(cellsOf(patients(["4,125", "13,59", "unknown"]), "count"), ["4.125", "13.59", ""]);
  assert.match(await refusal([..."123456", "4,125"]), /"4,125" is not a number/);
  assert.match(await refusal([..."abcdefgh"]), /as an id, a date or free text/);
  assert.match(await refusal(["1", "1"]), /the same in every row/);
  assert.match(await refusal(numbers, "age"), /no column named "age".*"count"/);
});

test.run();
