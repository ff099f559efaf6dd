import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import { FIXTURES, newFolder, readJson } from "../support/command.js";
import { expectLosses, expectWeights, runReferenceSuite, train } from "./reference-run.js";

const folder = join(FIXTURES, "paired-vit");
const { flags, variant, variantFlags, variantLosses } = readJson(join(folder, "expected.json"));

runReferenceSuite(folder, flags, ["wide"]);

test("AdamW, Eq. 4 as printed, two aligned blocks and class weights", () => {
  const { label_names: classes } = readJson(join(folder, "init", "config.json"));
  const classWeights = Object.fromEntries(classes.map((name, at) => [name, variant.classWeights[at]]));
  const recipe = join(newFolder(), "recipe.json");
  writeFileSync(recipe, JSON.stringify({ ...variant, classWeights }));
  const run = train(folder, [...variantFlags, "--recipe", recipe]);
  expectLosses(run, variantLosses);
  expectWeights(run, folder, "variant-final.safetensors", { withKeyBiases: false });
});

test.run();
