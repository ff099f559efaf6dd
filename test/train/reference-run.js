// Checks a folder of results that PyTorch computed in float64, such as test/fixtures/paired-vit.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "csv-parse/sync";
import * as assert from "uvu/assert";
import { preprocessingOf } from "#dist/evaluate/classifier.js";
import { openDataset } from "../support/jobs.js";
import { readModel } from "#dist/node/index.js";
import { dataNeeds, designModel, startingModel } from "#dist/train/design.js";
import { planRun } from "#dist/train/plan.js";
import { RECIPES } from "#dist/train/named-recipes.js";
import { Trainer } from "#dist/train/trainer.js";
import { newFolder, readJson, readLog, readTensors, succeed } from "../support/command.js";
import { deviceSuite, supports } from "../support/devices.js";
import { distance, expectClose, norm } from "../support/expect.js";

/** A trainer of the folder's starting model, and all its samples as one batch. */
export async function trainerFor(device, folder, changes = {}) {
  const recipe = { ...RECIPES.get("cpc-trans"), augment: "none", validation: 0, samDropout: 0, ...changes };
  const design = designModel(recipe, {}, await readModel(join(folder, "init")));
  const dataset = await openDataset([join(folder, "pairs.csv")], {
    ...dataNeeds(recipe),
    preprocessing: preprocessingOf(design),
  });
  const trainer = new Trainer(
    device,
    planRun(design, dataset),
    await startingModel(device, design, dataset.classes),
  );
  return { trainer, examples: await trainer.examples([...dataset.samples.keys()], 0) };
}

/** A tensor's values, apart from those that only shift all of a softmax's scores, and those. */
function bySymmetry(name, values) {
  const isKey = (at) =>
    name === "sam.k.bias" || (name.endsWith("qkv.bias") && Math.floor((3 * at) / values.length) === 1);
  return [values.filter((_, at) => !isKey(at)), values.filter((_, at) => isKey(at))];
}

export function train(folder, flags) {
  const run = newFolder();
  const start = ["--recipe", "cpc-trans", "--init", join(folder, "init")];
  succeed("train", join(folder, "pairs.csv"), start, "--out", run, flags);
  return run;
}

export function expectLosses(run, expected, toleranceOf = () => 1e-4) {
  const log = readLog(run);
  assert.is(log.length, expected.length);
  for (const [at, losses] of expected.entries()) {
    for (const term of Object.keys(losses))
      expectClose([log[at].losses[term]], [losses[term]], toleranceOf(losses[term]), term);
  }
}

/** Adam turns the rounding noise in a zero gradient into full steps, so `withKeyBiases` is for SGD alone. */
export function expectWeights(run, folder, file, { withKeyBiases }) {
  const start = readTensors(join(folder, "init", "model.safetensors"));
  const model = readTensors(join(run, "model", "model.safetensors"));
  const checkpoint = readTensors(join(run, "checkpoint.safetensors"));
  for (const [name, expected] of readTensors(resolve(folder, file))) {
    assert.is(model.has(name), !name.startsWith("sam."), name);
    const actual = model.get(name) ?? checkpoint.get(name);
    assert.equal(actual.shape, expected.shape);
    const [ours, theirs, first] = [actual, expected, start.get(name)].map(({ values }) =>
      withKeyBiases ? values : bySymmetry(name, values)[0],
    );
    assert.ok(
      distance(ours, theirs) <= 1e-3 * distance(theirs, first),
      `${name}: ${distance(ours, theirs) / distance(theirs, first)}`,
    );
  }
}

/** `flags` are those of the f32 run, and `cores` the ones to repeat it on. */
export function runReferenceSuite(folder, flags, cores) {
  const test = deviceSuite(folder);
  const expected = readJson(join(folder, "expected.json"));

  test("the starting model's probabilities", () => {
    const images = parse(readFileSync(join(folder, "pairs.csv")), { columns: true }).map(({ image }) =>
      join(folder, image),
    );
    const rows = JSON.parse(succeed("predict", join(folder, "init"), images, "--json").stdout);
    expectClose(
      rows.flatMap(({ probabilities }) => Object.values(probabilities)),
      expected.probabilities.flat(),
      1e-4,
    );
  });

  test("every first gradient", async ({ device }) => {
    const { trainer, examples } = await trainerFor(device, folder);
    trainer.optimizer.step = () => {};
    await trainer.step.run(examples, 0);
    const gradients = await trainer.parameters.gradients.read();
    const reference = readTensors(join(folder, "first-gradients.safetensors"));
    assert.equal([...gradients.keys()].sort(), [...reference.keys()].sort());
    for (const [name, { values }] of reference) {
      const [[ours, zeros], [theirs]] = [
        bySymmetry(name, gradients.get(name).values),
        bySymmetry(name, values),
      ];
      assert.ok(distance(ours, theirs) <= 1e-4 * norm(theirs), name);
      assert.ok(
        zeros.every((value) => Math.abs(value) <= 1e-6),
        name,
      );
    }
  });

  for (const core of cores) {
    const mixed = { core, precision: "mixed" };
    if (core !== "matrix") {
      test(`the losses and the final weights, on the ${core} core`, () => {
        const run = train(folder, [...flags, "--core", core]);
        expectLosses(run, expected.losses);
        expectWeights(run, folder, "final.safetensors", { withKeyBiases: true });
      });
    }
    (supports(mixed) ? test : test.skip)(
      `mixed precision follows the losses within 2%, on the ${core} core`,
      () => {
        expectLosses(
          train(folder, [...flags, "--core", core, "--precision", "mixed"]),
          expected.losses,
          (loss) => 0.02 * loss,
        );
      },
    );
  }
  test.run();
}
