// What a study gives beside its scores: readers, labels to review, a learning curve and its folds' heat maps.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { parseHTML } from "linkedom";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { check, evaluate, explain, openDevice, predict, report, study } from "#dist/node/index.js";
import { dataFolder, fileOf, manifestOf, recipeOf, rows } from "../cli/tiny.js";
import { newFolder } from "../support/command.js";
import { expectClose, failureOf } from "../support/expect.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());

const [, recipe] = recipeOf({ epochs: 1, batch: 3, alignment: "none" });
const withDoctor = (answerOf) =>
  manifestOf(
    rows.map(([image, , label, group], at) => [image, label, group, answerOf(at)]),
    "image,label,group,Doctor",
  );
// The doctor skips four images, and is wrong about five of the other twenty.
const data = withDoctor((at) => (at < 4 ? "" : rows[at < 9 ? at + 1 : at][2]));
const out = newFolder();
const OPTIONS = { data, recipe, folds: 2, out, device };
const rowsOf = (...path) => parse(readFileSync(join(...path)), { columns: true, bom: true });
const pageOf = (folder) => parseHTML(readFileSync(join(folder, "report.html"), "utf8")).document;
const result = await study({ ...OPTIONS, reader: "doctor", learningCurve: true });

test("a reader is a row of the study and of its report, and a slip in the column stops it before any training", async () => {
  const [{ answered, variants, readers }] = result.readers.tables;
  const right = rowsOf(out, "predictions.csv")
    .slice(4)
    .filter(({ label, predicted }) => label === predicted);
  assert.equal(
    [answered, readers[0].values[0].value, variants[0].values[0].value],
    [20, 0.75, right.length / 20],
  );
  assert.match(pageOf(out).querySelector("#readers-and-scores").textContent, "75.0% for “doctor”");
  const other = join(newFolder(), "study");
  const slip = withDoctor((at) => (at === 3 ? "lobbed" : rows[at][2]));
  assert.match(
    await failureOf(() => study({ ...OPTIONS, data: slip, out: other, reader: "doctor" })),
    /"lobbed" \(.*row 5\) is no class/,
  );
  assert.not.ok(existsSync(other));
});

test("a learning curve trains on nested shares of the groups for as many steps, and ends at the study's own score", () => {
  const [{ points, gain }] = result.learningCurves;
  assert.equal(
    points.map(({ groups }) => groups),
    [4, 6, 12],
  );
  assert.is(points[2].value, result.variants[0].headline.value);
  expectClose([gain.value], [points[2].value - points[1].value], 1e-12);
  const runs = ["fold-1-share-25", "fold-1-share-50", "fold-1"].map((name) => join(out, "none", name));
  const [quarter, half, whole] = runs.map((run) =>
    rowsOf(run, "samples.csv").flatMap(({ split, group }) => (split === "train" ? group : [])),
  );
  assert.ok(quarter.every((group) => half.includes(group)) && half.every((group) => whole.includes(group)));
  assert.equal(
    runs.map((run) => JSON.parse(readFileSync(join(run, "recipe.json"))).epochs),
    [2, 2, 1],
  );
  assert.is(rowsOf(out, "predictions.csv").length, 24);
  assert.is(rowsOf(out, "tables/learning-curve.csv").length, 3);
});

test("explain takes a study, and answers as its folds predict together", async () => {
  const images = join(dataFolder, rows[0][0]);
  const [[map], [{ label, probabilities }]] = [
    await explain({ model: out, images, out: newFolder(), device }),
    await predict({ model: out, images, device }),
  ];
  assert.is(map.label, label);
  expectClose([map.probability], [probabilities[label]], 1e-5);
});

test("the sheet of labels can be corrected and given back, and no later report undoes the corrections", async () => {
  const sheet = join(out, "labels-to-review.csv");
  const listed = rowsOf(sheet);
  const doubts = listed.map(({ doubt }) => Number(doubt));
  assert.equal([listed.length, doubts], [24, doubts.toSorted((a, b) => b - a)]);
  const [from, to] = [listed[0].label, listed.find(({ label }) => label !== listed[0].label).label];
  const corrected = readFileSync(sheet, "utf8").replace(`,${from},`, `,${to},`);
  writeFileSync(sheet, corrected);
  assert.equal((await check({ data: sheet, recipe, estimate: false, device })).problems, []);

  const notes = [];
  const far = manifestOf(
    rows.slice(0, 4).map(([, paired, , group], at) => [paired, rows[at >> 1][2], `far ${group}`]),
    "image,label,group",
  );
  await report({ folder: out, data: far, device, onEvent: ({ text }) => notes.push(text) });
  assert.is(readFileSync(sheet, "utf8"), corrected);
  assert.match(notes.join(), "has been edited");

  const external = [...pageOf(out).querySelectorAll("#mistakes > .sides")].at(-1);
  const mistakes = rowsOf(out, "tables/mistakes.csv").filter(({ set }) => set === "external");
  assert.ok(mistakes.length > 0);
  assert.is(external.querySelectorAll("img[alt^=Grad-CAM]").length, mistakes.length);
});

test("a model's classes are merged with no retraining, by evaluate and by a study's report", async () => {
  const THREE = ["high", "low", "normal"];
  const data = manifestOf(
    rows.map(([image, , , group], at) => [image, THREE[at % 3], group]),
    "image,label,group",
  );
  const [folder, binary, scores] = [newFolder(), newFolder(), join(newFolder(), "scores.csv")];
  await study({ data, recipe, folds: 2, images: false, out: folder, device });
  const merging = { mapLabel: { High: "abnormal", low: "abnormal" }, positive: "abnormal", device };
  const abnormalIn = (row) => Number(row.p_high) + Number(row.p_low);

  await evaluate({ model: folder, data, predictions: scores, device });
  const apart = rowsOf(scores);
  const merged = await evaluate({
    model: folder,
    data,
    predictions: scores,
    threshold: "youden",
    ...merging,
  });
  assert.equal([merged.classes, merged.scored.merged], [["abnormal", "normal"], true]);
  expectClose(
    rowsOf(scores).map((row) => Number(row.p_abnormal)),
    apart.map(abnormalIn),
    1e-12,
  );

  const answers = fileOf(
    "csv",
    ["group,nurse", ...rows.map((row, at) => [row[3], THREE[at % 3]])].join("\n"),
  );
  await report({ folder, out: binary, threshold: 0.66, join: [answers], reader: "nurse", ...merging });
  const found = rowsOf(folder, "predictions.csv").filter(
    (row) => row.label !== "normal" && abnormalIn(row) >= 0.66,
  );
  assert.is(Number(rowsOf(binary, "tables/confusion.csv")[0].count), found.length);
  assert.is(rowsOf(binary, "tables/readers.csv").find(({ name }) => name === "nurse").value, "1");
  assert.match(pageOf(binary).querySelector("#methods").textContent, '"high" + "low" as "abnormal"');
  assert.match(
    await failureOf(() => report({ folder, mapLabel: { hihg: "abnormal" }, device })),
    "merges none of the classes",
  );
});

test.run();
