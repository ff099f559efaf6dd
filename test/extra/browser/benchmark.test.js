import * as assert from "uvu/assert";
import { browserSuite, textOf } from "./chromium.js";

const test = browserSuite("the page's benchmark");

test("it passes the self-test, and its table can be copied", async ({ visit, url }) => {
  const page = await visit(`${new URL(url).origin}/#benchmark`, {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await page.click("#run-benchmark");
  await textOf(page, "#benchmark-status", /median/);
  await page.click("#copy-table");
  await textOf(page, "#benchmark-status", /Copied/);
  const [verdict, , , , ...rows] = (await page.evaluate(() => navigator.clipboard.readText()))
    .trim()
    .split("\n");
  assert.match(
    verdict,
    /^The self-test passed on .* \(\w+ core, \w+\): results differ from known answers by/,
  );
  const cells = rows.map((row) => row.split("|").slice(1, -1));
  assert.equal(
    cells.map(([name]) => name.split(" ")[1]),
    ["attention", "attention", "GEMM", "GEMM", "GEMM", "training"],
  );
  for (const [name, ...figures] of cells)
    assert.ok(
      figures.map(Number).every((value) => value > 0),
      name,
    );
});

test.run();
