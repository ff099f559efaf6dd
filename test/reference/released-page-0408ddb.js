// Made test/fixtures/0408ddb/page: what that commit's page keeps in IndexedDB for a finished run and a stopped one.
// Usage: node test/reference/released-page-0408ddb.js BUILT_CHECKOUT_OF_0408ddb
/* global document */
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { dumpStore } from "../extra/browser/store.js";
import { FIXTURES, newFolder } from "../support/command.js";

const released = (name) => import(pathToFileURL(resolve(process.argv[2], "test/extra/browser", name)));
const [{ launch }, steps] = await Promise.all(["chromium.js", "steps.js"].map(released));

const data = join(newFolder(), "data");
cpSync(join(FIXTURES, "version-0.1/data"), data, { recursive: true });
const settings = {
  imageSize: 8,
  alignment: "none",
  freeze: "backbone",
  batch: 4,
  validation: 0.2,
  test: 0.4,
};

const browser = await launch();
const page = await browser.newPage();
page.setDefaultTimeout(900_000);
await page.goto(steps.pageWith(await steps.untrainedModel()));
await steps.chooseData(page, data);
await steps.check(page);
await steps.start(page, {
  ...settings,
  name: "finished",
  epochs: 2,
  positive: "synthetic-lobed",
  rule: "youden",
});
await steps.endsAs(page, /^Trained/);
const scores = await page.locator("#scores tbody tr").allTextContents();

await page.click("#show-new-run");
await steps.start(page, { name: "stopped", epochs: 20 });
await page.waitForFunction(() => {
  if (!/^Training: [1-9]/.test(document.getElementById("run-status").textContent)) return false;
  document.getElementById("stop").click();
  return true;
});
await steps.endsAs(page, /^Stopped/);

const out = join(FIXTURES, "0408ddb/page");
mkdirSync(out, { recursive: true });
writeFileSync(join(out, "store.json.gz"), gzipSync(await dumpStore(page)));
writeFileSync(
  join(out, "expected.json"),
  JSON.stringify({ scores, stopped: await page.textContent("#run-status") }),
);
await browser.close();
