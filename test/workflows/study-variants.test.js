import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { freeFolder } from "#dist/study/study.js";
import { readDesigns } from "#dist/workflows/steps/study-variants.js";
import { refusal } from "../data/support.js";
import { bytesOf } from "../models/files/checkpoints.js";
import { FIXTURES, newFolder } from "../support/command.js";
import { job } from "../support/jobs.js";

const folder = newFolder();
const [first, second] = ["A+b", "c"].map((name) => join(folder, name, "Run"));
for (const run of [first, second]) {
  mkdirSync(run, { recursive: true });
  cpSync(join(FIXTURES, "74e4d13", "vit"), join(run, "model"), { recursive: true });
}
const slow = join(folder, "Slow.json");
writeFileSync(slow, JSON.stringify({ base: "small", lr: 1e-5 }));

async function read(compare, options) {
  const designs = await readDesigns(job, { recipe: "small", compare, ...options });
  return designs.map(({ entry, recipe }) => ({
    ...recipe,
    arch: recipe.architecture.name,
    name: entry.name,
  }));
}
const pick = (variants, ...fields) => variants.map((variant) => fields.map((field) => variant[field]));

test("an entry joins objectives, architectures, recipes and starting models, over the other options", async () => {
  const entries = [
    "None",
    "robust+scratch",
    `${slow}+global`,
    "hybrid:resnet18+resnet50+none",
    "A b=resnet50",
  ];
  assert.equal(
    pick(await read(entries, { epochs: 3 }), "name", "arch", "alignment", "lr", "init", "epochs"),
    [
      ["none", "vit_tiny_patch16_224", "none", 5e-4, "none", 3],
      ["robust+scratch", "resnet18", "none", 2e-3, "none", 3],
      ["Slow+global", "vit_tiny_patch16_224", "global", 1e-5, "none", 3],
      ["hybrid:resnet18+resnet50+none", "hybrid", "none", 5e-4, "none", 3],
      ["A b", "resnet50", "none", 5e-4, "none", 3],
    ],
  );
  assert.equal(pick(await read(["small", "full"], { alignment: "global" }), "alignment"), [
    ["global"],
    ["full"],
  ]);
});

test("a model is named after its folder, or its whole path where two are alike", async () => {
  const weights = join(second, "model", "model.safetensors");
  assert.equal(pick(await read([`${first}+none`, weights]), "name", "init"), [
    ["Run+none", first],
    ["Run", join(second, "model")],
  ]);
  assert.equal(pick(await read([first, second]), "name"), [[first], [second]]);
});

test("a file of weights is a start, with its settings", async () => {
  const weights = join(folder, "model.safetensors");
  writeFileSync(weights, bytesOf("timm.safetensors"));
  assert.equal(pick(await read([`${weights}#heads=2+none`]), "init", "arch"), [
    [`${weights}#heads=2`, "vit_small_patch14_reg4_dinov2"],
  ]);
});

test("an entry that cannot be meant is refused with its reading", async () => {
  for (const [compare, message, options] of [
    [["none+full"], /joins two objectives, none and full/],
    [["full+"], /lacks a part/],
    [["a=none", "A=full"], /names a twice/],
    [["resnet18+ful"], /"ful" is not supported/],
    [["robus"], /"robus" is not supported.*\nA variant may also be .*robust/],
    [["none", "missing.json"], /read as ‹recipe: missing.json›.*nor a file that can be read/],
    [["runs/missing"], /The model runs\/missing does not exist/],
    [["none", "full"], /lists objectives, so leave ‹alignment› out/, { alignment: "none" }],
  ])
    assert.match(await refusal(() => read(compare, { recipe: "small", ...options })), message);
});

test("any name has a folder of its own, inside the study and allowed on Windows", () => {
  const names = ["../up", "a.b", "A:b", "figures", "NUL", "...", "皮膚 1", "x".repeat(300)];
  const folders = [];
  for (const name of names) folders.push(freeFolder(name, folders));
  assert.equal(folders, ["up", "a-b", "A-b-2", "figures-2", "NUL-2", "variant", "皮膚-1", "x".repeat(60)]);
});

test.run();
