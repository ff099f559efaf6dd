import { test } from "uvu";
import * as assert from "uvu/assert";
import { ResidentPictures } from "#dist/data/augment/resident-pictures.js";
import { openDevice } from "#dist/node/index.js";
import { decodeCheckpoint, encodeCheckpoint } from "#dist/train/checkpoint.js";
import { isFinished, runTraining } from "#dist/train/run.js";
import { Trainer } from "#dist/train/trainer.js";
import { manifest, recipeOf } from "../cli/tiny.js";
import { failureOf } from "../support/expect.js";
import { planFor } from "../support/jobs.js";

const device = await openDevice();
test.after(() => device.destroy());

/** 20 samples for training, in 5 steps an epoch. */
async function planOf(changes) {
  const [, recipe] = recipeOf({ validation: 0.2, batch: 4, warmupEpochs: 1, ...changes });
  return planFor(manifest, { recipe });
}

class Store {
  saves = [];
  loadCheckpoint = async () => this.bytes && decodeCheckpoint(this.bytes, "checkpoint");
  saveModel = async (model) => void (this.model = model);
  async saveCheckpoint(checkpoint) {
    this.bytes = encodeCheckpoint(checkpoint);
    this.saves.push([checkpoint.log.length, checkpoint.partial?.steps ?? 0].join("+"));
  }

  async results() {
    const { tensors, log } = await this.loadCheckpoint();
    return [tensors, this.model.weights, log.map((epoch) => ({ ...epoch, seconds: 0 }))];
  }
}

const plan = await planOf();
const alone = new Store();
await runTraining(device, plan, alone);

test("a run that is stopped again and again, within epochs and while validating, ends with the same bits", async () => {
  const store = new Store();
  for (let finished = false; !finished;) {
    const stop = new AbortController();
    finished = await runTraining(device, plan, store, { onStep: () => stop.abort() }, stop.signal).catch(
      (error) => assert.is(error, stop.signal.reason),
    );
  }
  assert.equal(store.saves, ["0+2", "0+4", "0+5", "1+0", "1+2", "1+4", "1+5", "2+0"]);
  assert.equal(await store.results(), await alone.results());
});

test("checkpoints come within an epoch when they are due, and change nothing", async () => {
  const store = Object.assign(new Store(), { secondsBetweenCheckpoints: 0 });
  await runTraining(device, plan, store);
  assert.equal(
    [alone.saves, store.saves.slice(0, 6)],
    [
      ["1+0", "2+0"],
      ["0+1", "0+2", "0+3", "0+4", "1+0", "1+1"],
    ],
  );
  assert.equal(await store.results(), await alone.results());
});

test("a resumed run cuts its batches as it did before, though more would now fit", async () => {
  const store = new Store();
  const { tensors, log } = await alone.loadCheckpoint();
  await store.saveCheckpoint({ tensors, log: log.slice(0, 1), partSize: 2 });
  await runTraining(device, plan, store);
  assert.is((await store.loadCheckpoint()).partSize, 2);
});

test("patience counts the epochs since the lowest validation loss, and a tie is no fall", () => {
  const finishedAfter = (losses, changes) =>
    isFinished(
      losses.map((loss, at) => ({ epoch: at + 1, validation: { loss } })),
      { epochs: 9, patience: 2, validation: 0.2, ...changes },
    );
  assert.equal(
    [[], [3, 2, 2], [3, 2, 2, 4], [3, 4, 1, 4]].map((losses) => finishedAfter(losses)),
    [false, false, true, false],
  );
  assert.not(finishedAfter([1, 2, 3], { patience: 0 }) || finishedAfter([1, 2, 3], { validation: 0 }));
});

test("a run stops early, says so, and stays stopped", async () => {
  const [still, store] = [await planOf({ lr: 0, epochs: 9, patience: 2 }), new Store()];
  let said = 0;
  for (let count = 0; count < 2; count++)
    await runTraining(device, still, store, { onEarlyStop: () => said++ });
  assert.equal([store.saves, said], [["1+0", "3+0"], 1]);
});

test("short epochs are not each saved, and the model is still that of the best", async () => {
  const [store, weights, { validate }] = [new Store(), [], Trainer.prototype];
  const losses = [3, 2, 1, 2, 2];
  Trainer.prototype.validate = async () => ({ loss: losses.shift(), accuracy: 1, auc: 1 });
  const onWeights = async (epoch, now) => void (weights[epoch] = now);
  await runTraining(device, await planOf({ epochs: 5 }), store, { onWeights }).finally(
    () => (Trainer.prototype.validate = validate),
  );
  assert.equal(store.saves, ["1+0", "5+0"]);
  assert.equal(store.model.weights, weights[3]);
  assert.not.equal(weights[3], weights[5]);
});

test("training goes on while a checkpoint is written, and stops if that fails", async () => {
  const store = Object.assign(new Store(), { secondsBetweenCheckpoints: 0 });
  let fail;
  store.saveCheckpoint = () =>
    new Promise((_, reject) => (fail = () => reject(new Error("The disk is full."))));
  const onStep = () => fail?.();
  assert.is(await failureOf(() => runTraining(device, plan, store, { onStep })), "The disk is full.");
});

test("pictures give the same bits whether all, some or none of them stay on the device", async () => {
  const { reserve } = ResidentPictures;
  const uploaded = [];
  for (const share of [0, 0.4, 1]) {
    ResidentPictures.reserve = (device, streamed, wanted) =>
      reserve(device, streamed, Math.round(share * wanted));
    const [store, picture] = [new Store(), (...request) => (asked++, plan.dataset.picture(...request))];
    let asked = 0;
    await runTraining(device, { ...plan, dataset: { ...plan.dataset, picture } }, store).finally(
      () => (ResidentPictures.reserve = reserve),
    );
    assert.equal(await store.results(), await alone.results());
    uploaded.push(asked);
  }
  assert.ok(uploaded[0] > uploaded[1] && uploaded[1] > uploaded[2], String(uploaded));
});

test("a run that diverges or loses its GPU keeps its last good checkpoint, and resumes from it", async () => {
  const store = new Store();
  const doomed = await openDevice();
  const lost = () =>
    runTraining(doomed, plan, store, { onStep: ({ epoch }) => epoch === 2 && doomed.gpu.destroy() });
  assert.match(await failureOf(lost), /^The GPU was lost/);
  doomed.destroy();

  const wild = { ...plan, recipe: { ...plan.recipe, lr: 1e30 } };
  assert.match(await failureOf(() => runTraining(device, wild, store)), /stopped being finite in epoch 2/);
  assert.equal(store.saves, ["1+0"]);
  await runTraining(device, plan, store);
  assert.equal(await store.results(), await alone.results());
});

test("another model's checkpoint is refused", async () => {
  const store = new Store();
  await store.saveCheckpoint({ tensors: new Map(), log: [] });
  assert.match(await failureOf(() => runTraining(device, plan, store)), /The checkpoint is not this run's/);
});

test.run();
