// Miniatures of what is run by hand: the quick start, and the whole benchmark report with its peers.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { newFolder } from "../support/command.js";

function run(script, ...flags) {
  const path = fileURLToPath(new URL(`../../${script}`, import.meta.url));
  return execFileSync(process.execPath, [path, ...flags], {
    cwd: newFolder(),
    encoding: "utf8",
    stdio: "pipe",
  });
}

test("the quick start learns its synthetic classes", () => {
  const output = run("dist/cli/quickstart.js");
  assert.ok(Number(/^accuracy +(\S+)/m.exec(output)[1]) >= 0.875, output);
  assert.is(parse(output.slice(output.indexOf("image,label")), { columns: true }).length, 8);
});

test("the report checks the cores, and both peers agree with us", () => {
  const report = JSON.parse(run("bench/report.js", "--miniature", "--runs", "1", "--json"));
  assert.ok(report.checks.length > 0 && report.checks.every(({ passed }) => passed));
  assert.is(report.gemm[0].rows.length, 14);
  for (const section of ["step", "layers", "resnet"]) {
    assert.equal(
      report[section][0].rows.slice(0, 3).map(({ engine }) => engine),
      ["lumengrad", "tfjs", "jax-js"],
      section,
    );
  }
  assert.ok(report.profile[0].kernels.some(({ label, flops }) => label === "attention" && flops > 0));
});

test.run();
