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

test("a bad count is named, with exit status 2", () => {
  const { status, stderr } = bench("step", "--pairs", "0");
  assert.is(status, 2);
  assert.match(stderr, "--pairs");
});

test.run();
