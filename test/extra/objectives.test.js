import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as library from "#dist/node/index.js";
import { variedViT } from "../models/varied-vits.js";
import { FIXTURES, newFolder, readJson, readLog } from "../support/command.js";
import { supports } from "../support/devices.js";
import { writeModel } from "../support/jobs.js";
import { expectLosses, train } from "../train/reference-run.js";

const { flags, losses } = readJson(join(FIXTURES, "objectives", "expected.json"));

for (const [alignment, expected] of Object.entries(losses)) {
  (supports({ precision: "mixed" }) ? test : test.skip)(
    `${alignment} follows the losses within 2% in mixed precision`,
    () => {
      const run = train(join(FIXTURES, "paired-vit"), [
        ...flags,
        "--alignment",
        alignment,
        "--precision",
        "mixed",
      ]);
      expectLosses(run, expected, (loss) => 0.02 * loss);
    },
  );
}

for (const [title, alignment] of [
  ["registers", "attention"],
  ["registers and no class token", "teacher"],
]) {
  test(`${alignment} trains a ViT with ${title}`, async () => {
    const [init, out] = [newFolder(), newFolder()];
    await writeModel(init, variedViT(title));
    const data = join(FIXTURES, "paired-vit", "pairs.csv");
    await library.train({ data, recipe: "small", init, alignment, epochs: 1, validation: 0, out });
    const [first] = readLog(out);
    for (const term of Object.keys(losses[alignment][0])) assert.ok(first.losses[term] > 0, term);
  });
}

test.run();
