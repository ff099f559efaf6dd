import { join } from "node:path";
import * as assert from "uvu/assert";
import { RECIPES } from "#dist/train/named-recipes.js";
import { learningRateAt } from "#dist/train/schedule.js";
import { FIXTURES } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";
import { trainerFor } from "./reference-run.js";

const folder = join(FIXTURES, "paired-vit");
const test = deviceSuite("training step");
const flat = async ({ parameters }) =>
  [...(await parameters.read()).values()].flatMap(({ values }) => [...values]);

test("a batch in micro-batches gives the same losses and weights, dropout and an unpaired sample included", async ({
  device,
}) => {
  const results = [];
  for (const microBatch of [5, 2, 1]) {
    const { trainer, examples } = await trainerFor(device, folder, { samDropout: 0.3 });
    trainer.step.microBatch = microBatch;
    const losses = [await trainer.step.run(examples, 0.05), await trainer.step.run(examples, 0.05)];
    results.push([...losses.flatMap(Object.values), ...(await flat(trainer))]);
    trainer.dispose();
  }
  for (const result of results.slice(1)) expectClose(result, results[0], 1e-5);
});

test("GPU memory is flat from the third step on, and all comes back at the end", async ({ device }) => {
  device.memory.freeScratch();
  const before = device.memory.liveBytes;
  const { trainer, examples } = await trainerFor(device, folder);
  const bytes = [];
  for (let step = 0; step < 20; step++) {
    await trainer.step.run(step % 2 ? examples : examples.slice(2), 0.01);
    bytes.push(device.memory.liveBytes);
  }
  assert.is(new Set(bytes.slice(2)).size, 1);
  trainer.dispose();
  device.memory.freeScratch();
  assert.is(device.memory.liveBytes, before);
});

test("frozen blocks do not move, and have no backward kernels", async ({ device }) => {
  const expectations = [
    ["none", 2, /./],
    [1, 1, /^(blocks\.1|norm|head|sam)\./],
    ["backbone", 0, /^(head|sam)\./],
  ];
  for (const [freeze, blocks, trained] of expectations) {
    const { trainer, examples } = await trainerFor(device, folder, { freeze, weightDecay: 0.1 });
    const before = await trainer.parameters.read();
    await trainer.step.run(examples, 0.1);
    for (const [name, { values }] of await trainer.parameters.read()) {
      assert.is(
        values.some((value, at) => value !== before.get(name).values[at]),
        trained.test(name),
        name,
      );
    }
    const { dispatches } = trainer.step.programs.get(5, 4, 5);
    assert.is(dispatches.filter(({ label }) => label === "attention backward, keys").length, blocks);
    trainer.dispose();
  }
});

test("each alignment has its own terms, and the same image loss", async ({ device }) => {
  const results = [];
  for (const alignment of ["none", "global", "full"]) {
    const { trainer, examples } = await trainerFor(device, folder, { alignment });
    results.push(Object.values(await trainer.step.run(examples, 0)));
    trainer.dispose();
  }
  const [none, global, full] = results;
  assert.ok(full.every((loss) => loss > 0));
  expectClose([...none, ...global], [full[0], 0, 0, 0, ...full.slice(0, 3), 0], 1e-6);
});

test("the learning rate warms up by the step, and falls by the epoch", () => {
  const recipe = { ...RECIPES.get("small"), lr: 2, epochs: 4, warmupEpochs: 1 };
  const rates = [
    [0, 0],
    [0, 3],
    [2, 0],
    [2, 3],
  ].map(([epoch, step]) => learningRateAt(recipe, epoch, step, 4));
  expectClose(rates, [0.5, 2, 1.01, 1.01], 1e-12);
});

test.run();

const mixed = deviceSuite("mixed precision", { precision: "mixed" });

mixed("a step whose f16 gradients overflow is skipped, and training goes on", async ({ device }) => {
  const { trainer, examples } = await trainerFor(device, folder);
  const before = await flat(trainer);
  trainer.optimizer.lossScale.write([2 ** 30]);
  const first = await trainer.step.run(examples, 0.01);
  assert.equal([await flat(trainer), await trainer.optimizer.skippedSteps()], [before, 1]);

  let last;
  for (let step = 0; step < 25; step++) last = await trainer.step.run(examples, 0.01);
  assert.ok((await trainer.optimizer.skippedSteps()) < 20);
  assert.ok((await flat(trainer)).every(Number.isFinite) && last.image < first.image);
});

mixed.run();
