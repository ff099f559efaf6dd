// Reports as Chromium shows them, made from synthetic data with names that are markup and formulas.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { stringify } from "csv-stringify/sync";

import { test } from "uvu";
import * as assert from "uvu/assert";
import { renderReport } from "#dist/report/page.js";
import { manifestOf, recipeOf, rows } from "../cli/tiny.js";
import { fullStudyOf } from "../report/findings.js";
import { newFolder, refuse, succeed } from "../support/command.js";
import { launch } from "./browser/chromium.js";

const NAMES = ["</text></svg><script>alert(1)</script>", '=1+1 & "red"\u0001'];
const lines = rows.map(([image, paired, , group], at) => [image, paired, NAMES[at % 2], `<b>${group}`]);
const data = manifestOf([stringify(lines)]);

test.before(async (context) => {
  context.browser = await launch([]);
});
test.after(({ browser }) => browser.close());

async function open(browser, file) {
  const page = await browser.newPage({ viewport: { width: 400, height: 800 } });
  const events = [];
  for (const event of ["request", "console", "pageerror"]) page.on(event, () => events.push(event));
  await page.goto(pathToFileURL(file).href);
  assert.equal(events, ["request"], `${file} should load itself and nothing else, with no complaint`);
  assert.is(await page.locator("script, b, parsererror").count(), 0, file);
  return page;
}

test("a study's page stands alone and fits a phone, and its figures open as files", async ({ browser }) => {
  const study = newFolder();
  succeed(
    "study",
    data,
    "--out",
    study,
    "--folds",
    2,
    "--compare",
    "none,full",
    recipeOf({ validation: 0.2 }),
  );
  const file = succeed("report", study).stdout.trim();
  const page = await open(browser, file);
  assert.equal(await page.locator("h2").allTextContents(), [
    ...[
      "Before you quote it",
      "Summary",
      "Comparison",
      "Mistakes",
      "Labels to review",
      "Heat maps",
      "Scores",
      "Curves",
      "Training",
      "Features",
      "Methods",
      "CLAIM checklist",
    ],
  ]);
  assert.match(await page.locator("#scores").textContent(), NAMES[0]);
  assert.is(await page.locator("html").evaluate((root) => root.scrollWidth), 400);
  // Four samples, two variants, two modalities, and each image with its two maps.
  const widths = await page
    .locator("#heat-maps img")
    .evaluateAll((all) => all.map((img) => img.naturalWidth));
  assert.equal(widths, Array(4 * 2 * 2 * 3).fill(256));

  const figures = readdirSync(join(study, "figures"));
  assert.is(figures.length, 11);
  for (const name of figures) await open(browser, join(study, "figures", name));
  const embedding = await open(browser, join(study, "figures/t-sne.svg"));
  assert.match(await embedding.locator(":root").textContent(), NAMES[0]);

  const first = readFileSync(file, "utf8");
  succeed("report", study, data);
  assert.ok(readFileSync(file, "utf8") === first, "the same study should give the same page");
  refuse(["report", study, manifestOf(rows)], /The model has no class named/);
  refuse(["report", join(study, "full/fold-1")], /is one run of a study/);
});

test("a run that held nothing out says so, and keeps no figure of an earlier report", async ({ browser }) => {
  const run = newFolder();
  succeed("train", data, "--out", run, recipeOf({ epochs: 1 }));
  succeed("report", run, manifestOf([stringify(lines.slice(0, 1))]));
  assert.ok(existsSync(join(run, "figures/roc.svg")));
  const page = await open(browser, succeed("report", run).stdout.trim());
  assert.match(await page.locator("#result").innerText(), "Nothing is scored");
  assert.equal(readdirSync(join(run, "figures")).sort(), ["loss-terms.svg", "loss.svg", "map-entropy.svg"]);
  assert.equal(readdirSync(join(run, "tables")).sort(), ["claim.csv", "data.csv", "training.csv"]);
});

test("with long names, text stays legible on a phone, and every column fits A4", async ({ browser }) => {
  const classes = ["mild", "moderate", "severe"].map(
    (grade) => `Squamous_intraepithelial_lesion_of_the_cervix_${grade}`,
  );
  const variants = ["resnet18", "ensemble:resnet18+resnet50", "hybrid:densenet201+inception_resnet_v2"];
  const file = join(newFolder(), "report.html");
  writeFileSync(
    file,
    renderReport({ ...fullStudyOf(classes, variants, 10), anonymous: true }).get("report.html"),
  );
  const page = await open(browser, file);
  assert.is(await page.locator("html").evaluate((root) => root.scrollWidth), 400);
  const smallest = await page
    .locator("svg text")
    .evaluateAll((all) =>
      Math.min(...all.map((text) => 12 * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b))),
    );
  assert.ok(smallest >= 9, `${smallest} px`);

  await page.locator("details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
  const scrolling = await page
    .locator(".scrolls:has(.wide)")
    .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).length);
  assert.is(scrolling, 0, "a table that scrolls sideways parts its figures from their labels");

  // A4 less its margins of 16 mm.
  await page.setViewportSize({ width: 672, height: 800 });
  await page.emulateMedia({ media: "print" });
  const tooWide = await page
    .locator("table, .panels > svg")
    .evaluateAll((all) =>
      all
        .filter((each) => each.getBoundingClientRect().right > 672)
        .map((each) => each.textContent.replace(/\s+/g, " ").slice(0, 80)),
    );
  assert.equal(tooWide, []);
});

test.run();
