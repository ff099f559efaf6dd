// Labels that are random by group cannot be learnt. They can be remembered, if a group is on both sides.
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { writePng } from "#dist/node/images/png.js";
import { Random } from "#dist/random.js";
import { dataFolder, manifestOf, recipeOf } from "../cli/tiny.js";
import { newFolder, succeed } from "../support/command.js";

const [GROUPS, COPIES, SIDE] = [40, 6, 8];
const random = new Random("leakage", 0);
const labels = random.shuffled(Array.from({ length: GROUPS }, (_, group) => "ab"[group % 2]));
const rows = [];
for (const [group, label] of labels.entries()) {
  const original = Array.from({ length: SIDE * SIDE * 4 }, () => random.uniform(10, 245));
  for (let copy = 0; copy < COPIES; copy++) {
    const image = `noise/${group}-${copy}.png`;
    const pixels = Uint8Array.from(original, (level, at) =>
      at % 4 === 3 ? 255 : level + random.uniform(-5, 5),
    );
    await writePng(join(dataFolder, image), { width: SIDE, height: SIDE, pixels });
    rows.push([image, label, group]);
  }
}

function accuracyOf(manifest, ...flags) {
  const recipe = recipeOf({ epochs: 10, lr: 0.003, augment: "none", validation: 0.15 });
  const { stdout } = succeed(
    "study",
    manifest,
    ...recipe,
    ...flags,
    "--folds",
    3,
    "--out",
    newFolder(),
    "--no-images",
    "--json",
  );
  return JSON.parse(stdout).variants[0].pooled.intervals.accuracy;
}

const ungrouped = manifestOf(
  rows.map((row) => row.slice(0, 2)),
  "image,label",
);

test("with the groups that are found in its names, a study of near-duplicates is at chance", () => {
  const [low, high] = accuracyOf(ungrouped);
  assert.ok(low < 0.5 && 0.5 < high, `${low} to ${high}`);
});

test("without them the same study is far above chance, so the test above would show a leak", () => {
  const [low] = accuracyOf(ungrouped, "--independent");
  assert.ok(low > 0.8, String(low));
});

test.run();
