// Builds every shipped row on its family's real driver, with no card. These are counts, and no kernel runs.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";

const root = fileURLToPath(new URL("../..", import.meta.url));
const tools = fileURLToPath(new URL("../../../shared/tools/", import.meta.url));
const check = existsSync(tools) ? test : test.skip;

/** A validation error makes the benchmark fail. */
const run = (tool, args) =>
  execFileSync(tools + tool, args, { cwd: root, encoding: "utf8", stdio: "pipe", maxBuffer: Infinity });
const flags = ([core, precision]) => ["--runs", "1", "--core", core, "--precision", precision];
const MATRIX = ["matrix", "mixed"];
const PORTABLE = [
  ["portable", "f32"],
  ["portable", "mixed"],
];
const VIT = ["bench/step.js", "--depth", "2"];
const RESNET = ["bench/conv.js", "--only", "step"];

for (const [card, choices] of Object.entries({
  navi31: [MATRIX, ...PORTABLE],
  gfx1201: [MATRIX],
  navi21: PORTABLE,
})) {
  for (const choice of choices) {
    check(`${card}, ${choice.join(" ")}: nothing spills, and the main loops seldom wait for memory`, () => {
      const [vit, resnet] = [VIT, RESNET].map((benchmark) =>
        JSON.parse(run("kernel-stats", ["--json", card, ...benchmark, ...flags(choice)])),
      );
      assert.ok(vit.some(({ kind }) => kind.startsWith("attention")) && resnet.length > 0);
      for (const row of [...vit, ...resnet]) {
        const product = row.kind.startsWith("product");
        assert.ok(
          row.spilled === 0 && row.trips <= (product ? 2 : 4) && row.narrow === 0,
          JSON.stringify(row),
        );
      }
    });
  }
}

for (const [card, choices] of Object.entries({
  turing: [MATRIX],
  ampere: [MATRIX, ...PORTABLE],
  m1: PORTABLE,
})) {
  for (const choice of choices) {
    check(`${card}, ${choice.join(" ")}: a step of each model builds`, () => {
      for (const benchmark of [VIT, RESNET]) {
        const { adapter } = JSON.parse(run("on-card", [card, ...benchmark, ...flags(choice), "--json"]));
        assert.equal([adapter.software, adapter.core, adapter.precision], [false, ...choice]);
      }
    });
  }
}

check("whole epochs run on a driver with no card", () => {
  const { rows } = JSON.parse(
    run("on-card", ["ampere", "bench/epoch.js", "--miniature", ...flags(MATRIX), "--json"]),
  );
  assert.equal(
    rows.map((row) => row.case),
    ["epoch", "steps"],
  );
});

check("a mixed step of ViT-S on 16 pairs is at most 320 dispatches, which bind at most 7.5 GB", () => {
  const { kernels } = JSON.parse(
    run("on-card", ["ampere", "bench/step.js", ...flags(MATRIX), "--profile", "--json"]),
  );
  const total = (field) => kernels.reduce((sum, kernel) => sum + kernel[field], 0);
  assert.ok(total("flops") > 9e11 && total("dispatches") <= 320 && total("bytes") <= 7.5e9);
});

test.run();
