// Adapters, and a program's own backbone and loss, through the jobs.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Module, ops } from "#dist/index.js";
import { explain, openDevice, predict, readModel, study, train } from "#dist/node/index.js";
import { dataFolder, manifest, recipeOf, rows } from "../cli/tiny.js";
import { refusal } from "../data/support.js";
import { newFolder, readLog } from "../support/command.js";
import { expectClose } from "../support/expect.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());

const [, recipe] = recipeOf({ alignment: "none", validation: 0.2, lr: 0.01 });
const TINY = { data: manifest, recipe, device };
const images = [join(dataFolder, rows[0][0])];
const lossesOf = (run) => readLog(run).map(({ losses }) => losses.image);
const flat = (width) =>
  new Module([8, 8, 3], (layers, x) =>
    layers.linear(layers.reshape(x, [x.shape[0], 192]), "head", { outputs: width }),
  );

const plain = newFolder();
await train({ ...TINY, out: plain });

test("adapters change only the attention and the head, by a matrix of their rank, and are merged when saved", async () => {
  const out = newFolder();
  const { validation } = await train({ ...TINY, init: plain, lora: 1, calibrate: false, out });
  const [before, after] = [await readModel(plain), await readModel(out)].map(({ weights }) => weights);
  assert.equal([...after.keys()].sort(), [...before.keys()].sort());
  const changeOf = (name) => after.get(name).values.map((value, at) => value - before.get(name).values[at]);
  const changed = [...after.keys()].filter((name) =>
    changeOf(name).some((change) => Math.abs(change) > 1e-6),
  );
  assert.equal(changed.sort(), [
    "blocks.0.attn.proj.weight",
    "blocks.0.attn.qkv.weight",
    "head.bias",
    "head.weight",
  ]);
  const [first, second] = [0, 16].map((start) =>
    changeOf("blocks.0.attn.proj.weight").slice(start, start + 16),
  );
  expectClose(
    first.map((value) => 1e4 * value * second[0]),
    second.map((value) => 1e4 * value * first[0]),
    1e-4,
  );

  const held = parse(readFileSync(join(out, "samples.csv")), { columns: true }).filter(
    ({ split }) => split === "validation",
  );
  const predicted = await predict({ model: out, images: held.map(({ image }) => join(out, image)), device });
  const loss =
    held.reduce((sum, { label }, at) => sum - Math.log(predicted[at].probabilities[label]), 0) / held.length;
  expectClose([loss], [validation.loss], 1e-5);
  assert.match(await refusal(() => train({ ...TINY, lora: 2, out: newFolder() })), "a pretrained ViT");
});

test("a loss of one's own that is the cross-entropy trains as the built-in one does, and another is another run", async () => {
  const out = newFolder();
  const objective = { name: "plain", loss: ({ logits, labels }) => ops.crossEntropy(logits, labels) };
  await train({ ...TINY, objective, out });
  expectClose(lossesOf(out), lossesOf(plain), 1e-6);
  const doubled = { name: "plain", loss: (inputs) => [objective.loss(inputs), objective.loss(inputs)] };
  assert.match(await refusal(() => train({ ...TINY, objective: doubled, out })), "objective was");
  const whole = { name: "whole", loss: ({ logits }) => logits };
  assert.match(
    await refusal(() => train({ ...TINY, objective: whole, out: newFolder() })),
    "must give a Tensor of [samples, 1]",
  );
});

test("a study sets a loss of one's own, which reads pairs, beside a built-in one", async () => {
  const loss = ({ logits, labels, features, paired }) => [
    ops.crossEntropy(logits, labels),
    ops.cosineDistance(features, paired.features),
  ];
  const [out, objective] = [newFolder(), { name: "Near", needsPairs: true, loss }];
  const { variants } = await study({
    ...TINY,
    objective,
    compare: ["none", "near"],
    folds: 2,
    images: false,
    out,
  });
  assert.equal(
    variants.map(({ name }) => name),
    ["none", "Near"],
  );
  assert.ok(lossesOf(join(out, "Near/fold-1"))[0] > lossesOf(join(out, "none/fold-1"))[0]);
});

test("a module is stored with its model, which then needs no code, and a changed one is another run", async () => {
  const out = newFolder();
  await train({ ...TINY, backbone: flat(8), out });
  assert.equal((await readModel(out)).weights.get("backbone.head.weight").shape, [8, 192]);
  assert.is((await explain({ model: out, images, out: newFolder(), device })).length, 1);
  assert.is((await train({ data: manifest, out, device })).epochs, 2);
  assert.match(await refusal(() => train({ ...TINY, backbone: flat(4), out })), "architecture was");
  const points = new Module([2], (layers, x) => layers.linear(x, "only", { outputs: 2 }));
  assert.match(
    await refusal(() => train({ ...TINY, backbone: points, out })),
    "must take images of [size, size, 3]",
  );
});

test("the example of a focal loss on a small CNN ends with its result", () => {
  const example = fileURLToPath(new URL("../../examples/focal-loss.js", import.meta.url));
  const printed = execFileSync(process.execPath, [example, manifest, newFolder()], { encoding: "utf8" });
  assert.match(printed, /AUC.*: [01]\.\d{3}$/m);
});

test.run();
