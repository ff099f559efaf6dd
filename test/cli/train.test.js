import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  FIXTURES,
  lumengrad,
  newFolder,
  readJson,
  readLog,
  readTensors,
  refuse,
  succeed,
} from "../support/command.js";
import { dataFolder, fileOf, manifest, manifestOf, recipeOf, rows, TINY } from "./tiny.js";

const modelBytes = (run) => readFileSync(join(run, "model", "model.safetensors"));
const snapshot = (run) =>
  ["recipe.json", "log.jsonl", "checkpoint.safetensors"].map((file) => readFileSync(join(run, file)));

function train(...args) {
  const run = join(newFolder(), "run");
  return { run, ...succeed("train", "--out", run, ...args) };
}

const first = train(manifest, TINY);

test("a run holds its recipe, kernels, log, checkpoint and a model with nothing private in it", () => {
  assert.equal(readdirSync(first.run).sort(), [
    "checkpoint.safetensors",
    "log.jsonl",
    "model",
    "recipe.json",
    "samples.csv",
  ]);
  assert.equal(Object.keys(readJson(join(first.run, "recipe.json")).run.kernels), [
    "core",
    "precision",
    "tiles",
    "busyGroups",
    "convolutionTiles",
    "attention",
    "winograd",
  ]);
  assert.equal(
    readLog(first.run).map(({ epoch, losses }) => [
      epoch,
      Object.values(losses).filter((loss) => loss > 0).length,
    ]),
    [
      [1, 4],
      [2, 4],
    ],
  );
  assert.not.match(
    readFileSync(join(first.run, "model", "config.json"), "utf8"),
    /synthetic-0|lumengrad-test/,
  );
  assert.match(first.stderr, /^Adapter: /m);
  assert.match(first.stdout, join(first.run, "model"));
});

test("the same seed gives the same bits, from the run's own recipe.json too, and another seed does not", () => {
  assert.ok(
    modelBytes(train(manifest, "--recipe", join(first.run, "recipe.json")).run).equals(modelBytes(first.run)),
  );
  assert.not(modelBytes(train(manifest, TINY, "--seed", 1).run).equals(modelBytes(first.run)));
});

test("a finished run is left as it is, by the same command and by a different one", () => {
  const before = snapshot(first.run);
  const again = ["train", "--out", first.run, ...TINY];
  succeed(again, manifest);
  refuse([...again, manifest, "--lr", "0.1"], /lr was 0.0005, and is now 0.1/);
  const { core } = readJson(join(first.run, "recipe.json")).run.kernels;
  refuse([...again, manifest, "--core", core === "wide" ? "portable" : "wide"], /core was/);
  refuse([...again, manifestOf(rows.slice(1))], /the data has other images/);
  refuse([...again, manifest, "--init", first.run], /the starting model/);
  assert.equal(snapshot(first.run), before);
});

test("a run whose checkpoint was deleted is not started again over its model", () => {
  const { run } = train(manifest, TINY);
  rmSync(join(run, "checkpoint.safetensors"));
  refuse(["train", manifest, ...TINY, "--out", run], /is gone, so this run cannot resume/);
  assert.ok(modelBytes(run).equals(modelBytes(first.run)));
});

test("a run's recipe.json repeats it at its own image size, not its starting model's", () => {
  const { run } = train(manifest, TINY, "--init", first.run, "--image-size", 12);
  assert.ok(modelBytes(train(manifest, "--recipe", join(run, "recipe.json")).run).equals(modelBytes(run)));
});

test("--validation 0 keeps the last epoch even when the data brings a validation split", () => {
  const data = newFolder();
  // The validation split has its labels swapped, so its loss rises as the model learns.
  for (const [at, [image, , label]] of rows.entries()) {
    const [part, swapped] = at < 18 ? ["train", false] : ["val", true];
    cpSync(
      join(dataFolder, image),
      join(data, part, (label === rows[0][2]) === swapped ? "a" : "b", `${at}.png`),
    );
  }
  const { run, stdout } = train(data, TINY, "--epochs", 12, "--lr", 0.03, "--json");
  const losses = readLog(run).map(({ validation }) => validation.loss);
  assert.ok(Math.min(...losses) < losses.at(-1));
  assert.is(JSON.parse(stdout).epoch, 12);
});

test("a folder of other files is not used for a run", () => {
  const folder = newFolder();
  writeFileSync(join(folder, "recipe.json"), "{}");
  refuse(["train", manifest, ...TINY, "--out", folder], /files that are not a run's/);
  refuse(["train", manifest, ...TINY, "--out", manifest], /cannot be opened as a folder/);
  assert.equal(readdirSync(folder), ["recipe.json"]);
});

test("validation keeps the epoch of the lowest loss, and the test groups are scored with that model", () => {
  const held = manifestOf(
    rows.map(([image, paired, , group], at) => [image, paired, at % 3 ? "a" : "b", group]),
  );
  const { run, stdout } = train(
    held,
    TINY,
    "--epochs",
    12,
    "--lr",
    0.03,
    "--validation",
    0.25,
    "--test",
    0.25,
    "--json",
  );
  const result = JSON.parse(stdout);
  const losses = readLog(run).map(({ validation }) => validation.loss);
  assert.is(result.epoch, 1 + losses.indexOf(Math.min(...losses)));
  assert.ok(result.epoch < 12, "the labels are noise, so later epochs should overfit");
  assert.not.equal(
    readTensors(join(run, "model", "model.safetensors")).get("norm.weight"),
    readTensors(join(run, "checkpoint.safetensors")).get("norm.weight"),
  );
  assert.equal([result.test.samples, result.test], [6, readJson(join(run, "test.json"))]);
  assert.is(result.headline.value, result.test.auc);
});

test("data with no pairs trains a plain classifier, and says so", () => {
  const { run, stderr } = train(
    manifestOf(
      rows.map(([image, , label]) => [image, label]),
      "image,label",
    ),
    TINY,
  );
  assert.match(stderr, /plain classifier/);
  assert.ok(modelBytes(run).equals(modelBytes(train(manifest, TINY, "--alignment", "none").run)));
});

test("--modality paired trains on that column, and --column finds it under another name", () => {
  const renamed = manifestOf(rows, "WL,Photo,label,group");
  const expected = train(renamed, TINY, "--alignment", "none", "--column", "image=Photo").run;
  assert.ok(
    modelBytes(train(manifest, TINY, "--alignment", "none", "--modality", "paired").run).equals(
      modelBytes(expected),
    ),
  );
});

test("--init keeps a head whose classes are the data's, starts a new one otherwise, and resizes", () => {
  const start = readTensors(join(first.run, "model", "model.safetensors"));
  const fineTune = (data, ...flags) =>
    train(
      data,
      "--recipe",
      "cpc-trans",
      "--init",
      first.run,
      "--epochs",
      1,
      "--lr",
      0,
      "--validation",
      0,
      flags,
    ).run;
  assert.equal(readTensors(join(fineTune(manifest), "model", "model.safetensors")), start);

  const relabelled = manifestOf(rows.map((row, at) => row.with(2, ["b", "10", "Z", "9"][at % 4])));
  const run = fineTune(relabelled, "--image-size", 12);
  const [config, weights] = [
    readJson(join(run, "model", "config.json")),
    readTensors(join(run, "model", "model.safetensors")),
  ];
  assert.equal(
    [config.label_names, config.pretrained_cfg.input_size],
    [
      ["10", "9", "Z", "b"],
      [3, 12, 12],
    ],
  );
  assert.equal(
    [weights.get("pos_embed").shape, weights.get("head.weight").shape],
    [
      [1, 10, 16],
      [4, 16],
    ],
  );
  assert.equal(weights.get("blocks.0.attn.qkv.weight"), start.get("blocks.0.attn.qkv.weight"));
});

test("a backbone with LayerScale and no head is fine-tuned", () => {
  const { run } = train(
    manifest,
    TINY,
    "--init",
    join(FIXTURES, "models", "transformers-dinov2"),
    "--freeze",
    1,
    "--class-weights",
    "balanced",
  );
  assert.is(JSON.parse(succeed("evaluate", run, manifest, "--json").stdout).samples, 24);
});

test("a run that diverges fails, and saves no broken model", () => {
  const run = newFolder();
  const { status, stderr } = lumengrad(
    "train",
    manifest,
    recipeOf({ optimizer: "sgd" }),
    "--lr",
    1e30,
    "--out",
    run,
  );
  assert.equal([status, existsSync(join(run, "model"))], [1, false]);
  assert.match(stderr, /stopped being finite in epoch 1.*lower --lr/);
});

const BAD_INPUT = [
  [["missing.csv", ...TINY], /missing\.csv/],
  [
    [manifestOf([...rows, ["gone.png", "", "a", "g"], rows[0].with(2, "")]), ...TINY],
    /row 26.*gone\.png.*row 27/s,
  ],
  [[manifestOf(rows.map((row) => row.with(2, "only"))), ...TINY], /only the class "only"/],
  [[manifest], /Cannot get hf:facebook\/dinov2-small.*--init FOLDER.*--init none/s],
  [[manifest, "--recipe", "cpc-trans"], /vit_small_patch16_224\.augreg_in21k/],
  [[manifest, "--recipe", "tiny"], /--recipe tiny is neither/],
  [[manifest, "--recipe", fileOf("json", "{")], /not valid JSON/],
  [[manifest, ...recipeOf({ learningRate: 1, epochs: 0 })], /"epochs".*learningRate/s],
  [[manifest, ...recipeOf({ classWeights: { other: 1 } })], /"classWeights" must name exactly/],
  [[manifest, ...TINY, "--epochs", "1.5", "--batch", "0"], /--epochs: .*--batch: /s],
  [[manifest, ...TINY, "--lr", "0,01"], /--lr.*Write a number/],
  [[manifest, ...TINY, "--freeze", "3"], /--freeze 3 is more than/],
  [[manifest, ...TINY, "--image-size", "3"], /--image-size: 3 px images are too small/],
  [[manifest, ...TINY, "--modality", "paired"], /needs --alignment none/],
  [[manifest, ...TINY, "--arch", "alexnet"], /"alexnet" is not supported/],
  [
    [manifest, ...TINY, "--arch", "vit_base_patch16_224", "--init", first.run],
    /does not match the starting model/,
  ],
  [[manifest, ...TINY, "--epoch", "3"], /unknown option/],
];

for (const [args, message] of BAD_INPUT) {
  test(`bad input exits 2 and writes nothing: ${message}`, () => {
    const run = join(newFolder(), "run");
    refuse(["train", "--out", run, ...args], message);
    assert.not(existsSync(run));
  });
}

test.run();
