import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { nodePlatform } from "#dist/node/platform.js";
import { study } from "#dist/workflows/study.js";
import { train } from "#dist/workflows/train.js";
import { manifest, TINY } from "../cli/tiny.js";
import { newFolder, readJson, readLog, readTensors } from "../support/command.js";
import { errorOf, expectClose } from "../support/expect.js";
import { resultsOf } from "../support/runs.js";

/** Three steps an epoch. */
const OPTIONS = { data: manifest, recipe: TINY[1], epochs: 3 };
const lossesOf = (run) => readLog(run).flatMap(({ losses }) => Object.values(losses));

/** A platform whose devices are changed as they open, and a listener that keeps what the job says. */
function rig({ onOpen = () => {}, onStep = () => {} } = {}) {
  const [devices, said] = [[], []];
  async function openDevice(choice) {
    const device = await nodePlatform.openDevice(choice);
    onOpen(device, devices.push(device));
    return device;
  }
  function onEvent(event) {
    if (event.text) said.push(event.text);
    if (event.kind === "step") onStep(event, devices);
  }
  return { platform: { ...nodePlatform, openDevice }, onEvent, devices, said };
}

const disguise = (device, facts) => Object.assign(device.adapter, facts);
const lose = (devices) => devices.at(-1).gpu.destroy();

async function stoppedAfterOneEpoch({ platform }, options) {
  const [out, stop] = [newFolder(), new AbortController()];
  const onEvent = ({ kind }) => kind === "epoch" && stop.abort();
  const failure = await errorOf(
    train(platform, { ...OPTIONS, ...options, out, onEvent, signal: stop.signal }),
  );
  assert.is(failure, stop.signal.reason);
  return out;
}

const alone = newFolder();
await train(nodePlatform, { ...OPTIONS, out: alone });

test("a lost device is opened again, and the run ends with the bits of one left alone", async () => {
  const out = newFolder();
  const { platform, onEvent, devices, said } = rig({
    onStep: ({ epoch, step }, devices) => step === 1 && epoch === devices.length + 1 && lose(devices),
  });
  await train(platform, { ...OPTIONS, out, onEvent });
  assert.is(devices.length, 3);
  assert.match(
    said.join("\n"),
    /GPU was lost.*Resuming after epoch 1.*GPU was lost.*Resuming after epoch 2/s,
  );
  assert.equal(resultsOf(out), resultsOf(alone));
});

test("lost twice with nothing saved, or replaced by another adapter, it stops and says what to do", async () => {
  const onStep = ({ epoch }, devices) => epoch === 2 && lose(devices);
  const replace = (device, count) => count > 1 && disguise(device, { name: "another" });
  for (const { platform, onEvent, devices } of [rig({ onStep }), rig({ onStep, onOpen: replace })]) {
    const out = newFolder();
    const { message } = await errorOf(train(platform, { ...OPTIONS, out, onEvent }));
    assert.match(message, /The GPU was lost.*Start again.*smaller ‹microBatch›/);
    assert.equal([devices.length, readLog(out).length], [2, 1]);
  }
});

test("a study's run goes on after a lost device too", async () => {
  const { platform, onEvent, devices } = rig({
    onStep: ({ epoch }, devices) => epoch === 2 && devices.length === 1 && lose(devices),
  });
  const { run, left } = await study(platform, { ...OPTIONS, out: newFolder(), folds: 2, task: 1, onEvent });
  assert.equal([devices.length, readLog(run).length, left], [2, 3, [2]]);
});

test("micro-batches give the whole batch's losses, and a resumed run keeps their size", async () => {
  const { platform, onEvent, said } = rig();
  const out = await stoppedAfterOneEpoch({ platform }, { microBatch: 4 });
  await train(platform, { ...OPTIONS, out, onEvent });
  assert.ok(said.includes("Each batch runs in micro-batches of 4."));
  expectClose(lossesOf(out), lossesOf(alone), 1e-4);
});

test("a model whose batch norm trains refuses micro-batches", async () => {
  const options = { ...OPTIONS, arch: "resnet18", imageSize: 32, microBatch: 2, out: newFolder() };
  assert.is((await errorOf(train(nodePlatform, options))).option, "microBatch");
});

test("a run begun on a software adapter takes a card's kernels, says so, and then keeps them", async () => {
  const software = rig({ onOpen: (device) => disguise(device, { name: "a CPU", software: true }) });
  const out = await stoppedAfterOneEpoch(software, { microBatch: 4 });
  const card = (busyGroups) =>
    rig({
      onOpen(device) {
        disguise(device, { name: "a card", software: false });
        device.tuning = { ...device.tuning, busyGroups, precision: device.adapter.f16 ? "mixed" : "f32" };
      },
    });
  const { platform, onEvent, said, devices } = card(16);
  await train(platform, { ...OPTIONS, out, onEvent });
  assert.match(said.join("\n"), "began on a software adapter, a CPU. It goes on with this GPU's kernels");
  assert.not.match(said.join("\n"), "micro-batches");
  const { run } = readJson(join(out, "recipe.json"));
  assert.equal([run.adapter, run.movedFrom, run.kernels], ["a card", "a CPU", devices[0].tuning]);
  const [scale] = readTensors(join(out, "checkpoint.safetensors")).get("optimizer.loss_scale").values;
  assert.is(scale, run.kernels.precision === "mixed" ? 4096 : 1);
  expectClose(lossesOf(out), lossesOf(alone), 1e-2);

  const before = readFileSync(join(out, "recipe.json"), "utf8");
  await train(card(32).platform, { ...OPTIONS, out });
  assert.is(readFileSync(join(out, "recipe.json"), "utf8"), before);
});

test.run();
