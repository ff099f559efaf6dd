import { createHash } from "node:crypto";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { encodeSafetensors } from "#dist/models/io/safetensors.js";
import { designModel, startingModel } from "#dist/train/design.js";
import { RECIPES } from "#dist/train/named-recipes.js";

/** The start of the SHA-256 of all the weights that release 0.1.0 (commit 74e4d13) drew, with this test's code. */
const RELEASED = [
  [{ name: "vit_tiny_patch16_224", depth: 2 }, "585ce2cff11b8434"],
  [{ name: "vit_small_patch14_dinov2", depth: 1 }, "e7410cb61f5b12b9"],
  [{ name: "legacy_xception" }, "a17882849c634ab0"],
  [{ name: "hybrid", backbones: ["densenet121", "resnet18"] }, "c0fa6f6472f5f257"],
];

for (const [architecture, digest] of RELEASED) {
  test(`a seed gives ${architecture.name} the first weights that it always did`, async () => {
    const design = designModel({ ...RECIPES.get("small"), architecture, seed: 7 }, {});
    const { weights } = await startingModel(undefined, design, ["a", "b", "c"]);
    assert.is(createHash("sha256").update(encodeSafetensors(weights)).digest("hex").slice(0, 16), digest);
  });
}

test.run();
