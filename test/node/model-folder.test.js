import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { encodeSafetensors } from "#dist/models/io/safetensors.js";
import { readModel } from "#dist/node/storage/model-folder.js";
import { bytesOf, readFixture } from "../models/files/checkpoints.js";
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
  assert.equal(JSON.parse(readFileSync(join(saved, "config.json"), "utf8")).lumengrad, { format: 3 });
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
  const file = join(folder, "dino.pth");
  await assertRefused(() => readModel(join(folder, "absent")), "absent does not exist", "hf:OWNER/NAME");
  await assertRefused(() => readModel(folder), folder, "config.json");
  writeFileSync(file, "");
  await assertRefused(() => readModel(folder), `Pass the file itself: ${file}`);
  await assertRefused(() => readModel(file), `${file} is empty`);
  writeFileSync(file, encodeSafetensors(new Map(), { lumengrad: "{}" }));
  await assertRefused(() => readModel(file), "a run's checkpoint");
});

test("a file of weights is read whatever it is called, with the settings after its name", async () => {
  mkdirSync(join(folder, "try#n=2"));
  const file = join(folder, "try#n=2", "best #1.pth.tar");
  writeFileSync(file, bytesOf("dino.pth"));
  const { architecture, weights } = await readModel(`${file}#heads=4#from=student`);
  assert.is(architecture.heads, 4);
  assert.equal(weights, (await readFixture("dino.pth#from=student")).weights);
});

test("either file of a model's folder stands for the folder", async () => {
  for (const file of ["model.safetensors", "config.json"])
    assert.equal(
      await readModel(fixturePath(`transformers-vit/${file}`)),
      await readModel(fixturePath("transformers-vit")),
    );
});

test("a folder may have pytorch_model.bin, and a config.json laid out as UNI's is", async () => {
  const config = {
    architecture: "vit_large_patch16_224",
    init_values: 1,
    model_args: { patch_size: 4, embed_dim: 8, depth: 2, num_heads: 2, mlp_ratio: 2 },
    pretrained_cfg: { input_size: [3, 16, 16], crop_pct: 1 },
  };
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  writeFileSync(join(folder, "pytorch_model.bin"), bytesOf("uni.bin"));
  const { weights, preprocessing } = await readModel(folder);
  assert.equal(weights, (await readFixture("uni.bin")).weights);
  assert.is(preprocessing.cropFraction, 1);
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
