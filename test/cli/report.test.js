import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { parseHTML } from "linkedom";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { newFolder, readJson, readLog, refuse, succeed } from "../support/command.js";
import { manifestOf, recipeOf, rows } from "./tiny.js";

const data = manifestOf(rows);
const run = newFolder();

function report(...args) {
  const file = succeed("report", run, ...args).stdout.trim();
  assert.is(file, join(run, "report.html"));
  const { document } = parseHTML(readFileSync(file, "utf8"));
  const pictures = [...document.querySelectorAll("#heat-maps .example:first-of-type img")];
  return {
    text: document.body.textContent.replace(/\s+/g, " "),
    images: document.querySelectorAll("img").length,
    titles: pictures.map((picture) => picture.getAttribute("alt")),
  };
}

test.before(() => void succeed("train", data, "--out", run, recipeOf({ validation: 0.2, test: 0.25 })));

test("a run's report is of its test groups, with both modalities' heat maps", () => {
  const { text, titles } = report();
  assert.match(text, "Scored on the held-out test groups: 6 images in 6 groups");
  assert.match(text, "This report holds images from the data");
  assert.equal(titles, ["Image", "Attention", "Grad-CAM", "Paired image", "Attention", "Grad-CAM"]);
  const counts = parse(readFileSync(join(run, "tables/confusion.csv")), { bom: true, columns: true });
  assert.equal(
    counts.map(({ count }) => Number(count)),
    readJson(join(run, "test.json")).confusion.flat(),
  );
});

test("other data is named, less what the run has learnt from, and images can be left out", () => {
  const other = manifestOf(rows.filter((_, at) => at < 6 && at % 2 === 0));
  const { text, images } = report(other, "--no-images");
  assert.match(text, `Scored on other data, ${other}: 1 image`);
  assert.match(text, /held-out test groups: 6 images.*Leak avoided: 2 of the 3 images trained/);
  assert.match(text.split("Scored on other data")[1], "AUC n/a");
  assert.match(text, "holds no images");
  assert.is(images, 0);
});

test("an unfinished run keeps its test groups unseen, and one that stopped early does not", () => {
  const log = join(run, "log.jsonl");
  const [first] = readLog(run);
  writeFileSync(log, JSON.stringify(first));
  const { text } = report("--no-images");
  assert.match(text, /has done 1 of its 2 epochs.*Scored on the validation groups.*likely to flatter/);

  const recipe = join(run, "recipe.json");
  writeFileSync(log, "");
  refuse(["report", run], /has not finished an epoch/);
  // As if its patience had run out in epoch 2 of 5.
  const lines = [0.5, 0.6].map((loss, at) =>
    JSON.stringify({ ...first, epoch: at + 1, validation: { loss } }),
  );
  writeFileSync(log, lines.join("\n"));
  writeFileSync(recipe, JSON.stringify({ ...readJson(recipe), epochs: 5, patience: 1 }));
  assert.match(report("--no-images").text, /held-out test groups.*2 of a planned 5 epochs.*patience of 1/);
});

test("data that has changed or gone is refused, and the last report stays", () => {
  writeFileSync(data, readFileSync(data, "utf8").replace(/\n.*$/, ""));
  refuse(["report", run], /The data is not what .* was made from/);
  rmSync(data);
  refuse(["report", run], /Say where its data is now: lumengrad report .* DATA/);
  refuse(["report", newFolder()], /holds neither a study nor a run/);
  assert.ok(existsSync(join(run, "report.html")));
});

test.run();
