import { copyFileSync, cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { openDevice, predict, study } from "#dist/node/index.js";
import { nodePlatform } from "#dist/node/platform.js";
import { prepareStudy } from "#dist/workflows/study.js";
import { dataFolder, manifest, manifestOf, recipeOf, rows } from "../cli/tiny.js";
import { refusal } from "../data/support.js";
import { newFolder } from "../support/command.js";
import { expectClose } from "../support/expect.js";
import * as released from "../support/released.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());

const [, recipe] = recipeOf({ schedule: "constant", epochs: 1, validation: 0.2, lr: 0.01 });
const SMALL = { data: manifest, recipe, folds: 2, test: 0.2, images: false, device };
const GROWN = { ...SMALL, compare: ["Plain=none", `${recipe}+full`], seeds: 2, epochs: 2, anonymous: true };
const text = (...path) => readFileSync(join(...path), "utf8");
const rowsOf = (...path) => parse(text(...path), { columns: true, cast: true, bom: true });
const prepare = (options) => prepareStudy(nodePlatform, options);

/** Also gives the epochs that it trained, in order. */
async function run(options) {
  const trained = [];
  const onEvent = ({ kind, epoch }) => kind === "epoch" && trained.push(epoch);
  return { ...(await study({ ...options, onEvent })), trained };
}

function copyOf(folder) {
  const copy = newFolder();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

const small = newFolder();
await run({ ...SMALL, compare: ["none"], out: small });
const out = copyOf(small);
const grown = await run({ ...GROWN, out });

test("more variants, seeds and epochs give what a new study would", async () => {
  assert.equal(grown.trained, Array(8).fill([1, 2]).flat());
  const fresh = newFolder();
  await run({ ...GROWN, out: fresh });
  for (const file of ["predictions.csv", "test-predictions.csv", "metrics.json"])
    assert.is(text(out, file), text(fresh, file), file);
  assert.equal(await prepare({ ...GROWN, out }), []);
});

test("the shorter runs are left as they were", () => {
  for (const file of ["recipe.json", "checkpoint.safetensors", "model/model.safetensors", "predictions.json"])
    assert.ok(
      readFileSync(join(out, "none/fold-1", file)).equals(readFileSync(join(small, "none/fold-1", file))),
      file,
    );
});

test("seeds share the folds, train other models, and are averaged in every table", async () => {
  const predictions = rowsOf(out, "predictions.csv").filter(({ variant }) => variant === "Plain");
  const bySeed = [0, 1].map((seed) => predictions.filter((row) => row.seed === seed));
  assert.equal(...bySeed.map((own) => own.map(({ image, fold }) => [image, fold])));
  const losses = bySeed.map(
    (own) => own.reduce((sum, row) => sum - Math.log(row[`p_${row.label}`]), 0) / own.length,
  );
  assert.is.not(...losses);
  const [{ pooled }] = grown.variants;
  expectClose([pooled.loss, pooled.samples], [(losses[0] + losses[1]) / 2, bySeed[0].length], 1e-12);
  assert.equal(grown.seeds, [0, 1]);
  assert.equal(
    rowsOf(out, "tables", "training.csv")
      .slice(0, 8)
      .map(({ seed, fold }) => `${seed}${fold}`),
    ["01", "01", "02", "02", "11", "11", "12", "12"],
  );
  assert.match(text(out, "report.html"), "repeated with 2 seeds on the same folds");

  const held = rowsOf(out, "test-predictions.csv").filter(({ variant }) => variant === "Plain");
  const [first, second] = held.filter(({ image }) => image === held[0].image);
  const [{ probabilities }] = await predict({
    model: join(out, "Plain-2-epochs"),
    images: [first.image],
    device,
  });
  const column = `p_${first.label}`;
  expectClose([probabilities[first.label]], [(first[column] + second[column]) / 2], 1e-6);
});

test("an anonymous report leaves out a name that is a file's", () => {
  assert.match(grown.variants[1].name, /^file-\d+\+full$/);
  assert.not.match(text(out, "report.html") + text(out, "tables", "seeds.csv"), /file-\d/);
  assert.match(text(out, "report.html"), "variant 2");
});

test("what cannot be grown into is refused with its cause, and changes nothing", async () => {
  const before = text(out, "study.json");
  const [, other] = recipeOf({ schedule: "constant", validation: 0.2, lr: 0.02 });
  const [, reseeded] = recipeOf({ seed: 4 });
  for (const [changes, message] of [
    [{ seeds: 1 }, /\n {2}seeds was 2, and is now 1\nRepeat/],
    [{ epochs: 1 }, /\n {2}epochs was 2, and is now 1\nRepeat/],
    [
      { compare: ["full"] },
      /the variant Plain is left out: list it .* or delete its folder, Plain-2-epochs\n/,
    ],
    [{ compare: [`Plain=${other}+none`, "full"] }, /\n {2}in Plain, lr was 0.01, and is now 0.02\nRepeat/],
    [{ compare: ["none", "full", reseeded] }, /have the seeds 0 and 4/],
  ])
    assert.match(await refusal(() => prepare({ ...GROWN, ...changes, out })), message);
  assert.is(text(out, "study.json"), before);
});

test("paired images that would merge groups cannot join a study that did without them", async () => {
  copyFileSync(join(dataFolder, rows[0][1]), join(dataFolder, "copy.png"));
  const data = manifestOf(rows.map((row, at) => (at === 2 ? row.with(1, "copy.png") : row)));
  const options = { ...SMALL, data, out: newFolder() };
  await prepare({ ...options, compare: ["none"] });
  assert.match(await refusal(() => prepare({ ...options, compare: ["none", "full"] })), /change its groups/);
});

test("growth that was not begun can be taken back", async () => {
  const options = { ...SMALL, compare: ["none"], out: copyOf(small) };
  assert.equal(await prepare({ ...options, compare: ["full", "none"], seeds: 2 }), [1, 2, 3, 4, 7, 8]);
  assert.equal(await prepare({ ...options, epochs: 5 }), [1, 2]);
  assert.equal(await prepare(options), []);
  assert.not.ok(existsSync(join(options.out, "full")));
});

test("a released study takes another variant, and keeps the run that it has", async () => {
  const { data, recipe } = released;
  const options = { data, recipe, folds: 2, images: false, out: released.copyOf("study"), device };
  assert.equal(await prepare({ ...options, compare: ["none", "full"] }), [1, 2, 4]);
  assert.equal(await prepare({ data, folds: 2, out: options.out, compare: ["none", "full"] }), [1, 2, 4]);
});

test.run();
