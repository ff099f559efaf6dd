import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readModel } from "#dist/node/storage/model-folder.js";
import { assertRefused, fixturePath } from "../models/files/fixtures.js";
import { writeModel } from "../support/jobs.js";

let folder;
test.before.each(() => void (folder = mkdtempSync(join(tmpdir(), "lumengrad-"))));
test.after.each(() => rmSync(folder, { recursive: true }));

test("a saved model replaces the last, and is read from its folder or its run's", async () => {
  const saved = join(folder, "model");
  const model = await readModel(fixturePath("timm-layer-scale"));
  await writeModel(saved, await readModel(fixturePath("transformers-vit")));
  await writeModel(saved, model);
  assert.equal(readdirSync(saved).sort(), ["config.json", "model.safetensors"]);
  assert.equal(JSON.parse(readFileSync(join(saved, "config.json"), "utf8")).lumengrad, { format: 1 });
  assert.equal(await readModel(saved), model);
  assert.equal(await readModel(folder), model);
});

test("a model that cannot be saved leaves the last one in place", async () => {
  const model = await readModel(fixturePath("timm-layer-scale"));
  await writeModel(folder, model);
  await assertRefused(() => writeModel(folder, { ...model, weights: new Map() }), "has no tensor");
  assert.equal(await readModel(folder), model);
});

test("says what is wrong with a path that is no model", async () => {
  const file = fixturePath("transformers-vit/model.safetensors");
  await assertRefused(() => readModel(join(folder, "absent")), "absent does not exist", "hf:OWNER/NAME");
  await assertRefused(() => readModel(folder), folder, "config.json");
  await assertRefused(() => readModel(file), `${file} is not a folder`);
});

for (const file of ["config.json", "preprocessor_config.json", "model.safetensors"]) {
  test(`names ${file} when it is damaged or missing`, async () => {
    cpSync(fixturePath("transformers-vit"), folder, { recursive: true });
    writeFileSync(join(folder, file), "{");
    await assertRefused(() => readModel(folder), folder, file, "again");
    rmSync(join(folder, file));
    await assertRefused(() => readModel(folder), folder, file);
  });
}

test.run();
