import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";

function bench(script, ...flags) {
  const path = fileURLToPath(new URL(`../../bench/${script}.js`, import.meta.url));
  return spawnSync(process.execPath, [path, "--miniature", "--runs", "1", ...flags], { encoding: "utf8" });
}

function outputOf(...command) {
  const { status, stdout, stderr } = bench(...command);
  assert.is(status, 0, stderr);
  return stdout;
}

test("attention.js has a row for each direction and length", () => {
  const { adapter, rows } = JSON.parse(outputOf("attention", "--json", "--tokens", "5,37"));
  assert.type(adapter.name, "string");
  assert.equal(
    rows.map((row) => row.case),
    [5, 37].flatMap((tokens) =>
      ["forward", "forward+backward"].map((pass) => `attention ${pass} 2x2x${tokens}x64`),
    ),
  );
  assert.ok(rows.every(({ engine, ms }) => engine === "lumengrad" && Number.isFinite(ms)));
});

test("step.js counts each batch size's memory apart", () => {
  const { rows } = JSON.parse(outputOf("step", "--json", "--pairs", "3", "1"));
  assert.equal(
    rows.map((row) => row.case),
    ["step ViT-128x2/8 48px 3 pairs", "step ViT-128x2/8 48px 1 pair"],
  );
  assert.ok(rows[0].peakBytes > rows[1].peakBytes);
});

test("step.js prints a table under the adapter's name", () => {
  assert.match(outputOf("step"), /^Adapter: .+\ncase +engine +ms .+\nstep .+ lumengrad +\d/);
});

test("lora.js times a step with adapters beside one without", () => {
  const { rows } = JSON.parse(outputOf("lora", "--json"));
  assert.equal(
    rows.map((row) => row.case.split(", ").at(-1)),
    ["every weight", "LoRA of rank 8"],
  );
});

test("conv.js has a row for each pass of each layer", () => {
  const { rows } = JSON.parse(outputOf("conv", "--json", "--only", "layers"));
  assert.equal(
    rows.map((row) => row.case),
    ["2x16x16x8 3x1 to 4", "2x6x6x4 3x3/2 to 8", "2x6x6x8 3x3 depthwise"].flatMap((layer) =>
      ["forward", "input gradient", "weight gradient"].map((pass) => `miniature ${layer} ${pass}`),
    ),
  );
  // 2 × 16 × 16 pixels of 4 outputs, each from 3 × 8 multiply-adds.
  assert.is(Math.round(rows[0].gflops * rows[0].ms * 1e6), 2 * 2048 * 24);
});

test("epoch.js times whole epochs beside their steps, and predict.js gives a rate for each model", () => {
  const [epoch, prediction] = ["epoch", "predict"].map(
    (script) => JSON.parse(outputOf(script, "--json")).rows,
  );
  assert.equal(
    epoch.map((row) => [row.case, row.steps]),
    [
      ["epoch", 5],
      ["steps", 5],
    ],
  );
  assert.equal(
    prediction.map((row) => row.case),
    ["predict ViT 48px 2 images", "predict ResNet-18 64px 2 images"],
  );
  assert.ok([...epoch, ...prediction].every(({ ms }) => ms > 0));
});

test("a bad count is named, with exit status 2", () => {
  const { status, stderr } = bench("step", "--pairs", "0");
  assert.is(status, 2);
  assert.match(stderr, "--pairs");
});

test.run();
