import { parse } from "csv-parse/sync";
import { parseHTML } from "linkedom";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { INFERRED_FROM } from "#dist/data/groups/grouping.js";
import { loneGroup } from "#dist/data/sources/listing.js";
import { embed } from "#dist/report/embedding.js";
import { printable } from "#dist/report/html.js";
import { renderReport } from "#dist/report/page.js";
import { verdicts } from "#dist/report/verdicts.js";
import { studyResults } from "#dist/study/results.js";
import { Random } from "#dist/random.js";
import { distance } from "../support/expect.js";
import { CLASSES, fullStudyOf, GROUP, SECRET, studyOf } from "./findings.js";

const files = renderReport(studyOf({ none: 30, global: 6, full: 5 }));
const { document } = parseHTML(files.get("report.html"));
const textOf = (node) => node.textContent.replace(/\s+/g, " ").trim();
const tableOf = (name) => parse(files.get(`tables/${name}.csv`), { bom: true, columns: true });

test("the page gives each fold's accuracy, and says which variants the data separates", () => {
  const cells = [...document.querySelectorAll("#scores table")[1].querySelectorAll("tr > :last-child")];
  assert.match(cells.map(textOf).join("|"), "full|90.0%|93.3%|91.7% ± 2.4");
  const summary = textOf(document.querySelector("#summary"));
  assert.match(summary, /Against images alone, global has [^:]*higher accuracy within folds, \+40.0 points/);
  assert.match(summary, "cannot separate full from global in mean AUC within folds");
  assert.match(textOf(document.body), /not a medical device.*holds no images/);
});

test("users' text stays text in the page and in the figures", () => {
  assert.is(document.querySelectorAll("script, img, b, i, u").length, 0);
  for (const text of [CLASSES[0], GROUP, "</title><i>study", "<u>a warning</u>", "-0<b>.png", "<adapter>"])
    assert.match(textOf(document.body), text);
  const figures = [...files].filter(([name, text]) => text && name.endsWith(".svg"));
  assert.is(figures.length, 10);
  for (const [name, svg] of figures) {
    assert.not.match(svg, /<script|(?!\n)\p{Cc}|&(?!#?\w+;)|NaN|"red"/u, name);
  }
  assert.match(textOf(parseHTML(files.get("figures/t-sne.svg")).document.firstChild), CLASSES[0]);
});

test("no text in a table is a formula, and numbers stay numbers", () => {
  for (const [name, text] of [...files].filter(([name, text]) => text && name.endsWith(".csv"))) {
    const formulas = parse(text, { bom: true })
      .flat()
      .filter((cell) => /^[=+\-@]/.test(cell) && Number.isNaN(Number(cell)));
    assert.equal(formulas, [], name);
  }
  const loss = tableOf("differences").find((row) => row.metric === "loss");
  assert.ok(Number(loss.difference) < 0);
  const sensitivity = tableOf("metrics").findLast(
    (row) => row.by === "image" && row.metric === "sensitivity",
  );
  assert.equal([sensitivity.variant, sensitivity.class, sensitivity.value], ["full", "red", "0.95"]);
  assert.equal(
    tableOf("mistakes").flatMap(({ variant, image }) => (variant === "full" ? image : [])),
    [4, 3, 2, 1, 0].map((sample) => `'-${sample}<b>.png`),
  );
});

const LONG = ["mild", "severe"].map(
  (grade) => `Squamous intraepithelial lesion, ${grade}, of the cervix, by cytology`,
);
const full = fullStudyOf(["سرطان 2", ...LONG], ["small", "large"], 2);
const [open, anonymous] = [false, true].map((anonymous) => renderReport({ ...full, anonymous }));
const page = parseHTML(open.get("report.html")).document;

test("no file of an anonymous report holds an image, an id, a name or a path", () => {
  const holding = (files) => [...files].filter(([, text]) => text?.includes(SECRET)).map(([name]) => name);
  assert.equal(holding(open), ["tables/mistakes.csv", "tables/claim.csv", "report.html"]);
  assert.equal(holding(anonymous), []);
  assert.not.match(anonymous.get("report.html"), "<img");
  assert.is(anonymous.get("tables/metrics.csv"), open.get("tables/metrics.csv"));
});

test("the summary has each set, by image and by group, with its failures", () => {
  const summary = page.querySelector("#summary");
  assert.equal([...summary.querySelectorAll("h3")].map(textOf), [
    "Cross-validation",
    "Held-out test",
    "External",
  ]);
  const external = summary.querySelectorAll("table")[2];
  const { sensitivity } = full.external.results.variants[0].pooled.operatingPoint.byGroup;
  const byGroup = [...external.querySelectorAll("tbody tr")].find((row) =>
    /By group ?small/.test(textOf(row)),
  );
  assert.match(
    textOf(byGroup.querySelector("[data-heading^=Sensitivity]")),
    `${(100 * sensitivity).toFixed(1)}%`,
  );
  const [test, outside] = [...summary.querySelectorAll(".caution")].slice(-2);
  assert.match(textOf(test), "With only 10 groups scored");
  assert.match(textOf(outside), /small: At the threshold, the sensitivity .* fell from 0.950/);
});

test("the page opens with the result, one picture and what tempers it, and long tables fold away", () => {
  const result = page.querySelector("main > :first-child");
  const [folds, , outside] = [full.scored, full.scored.test, full.external].map(
    ({ results }) => results.variants[1],
  );
  const [inFolds, external] = [folds.withinFolds.perClass[0].auc.value, outside.pooled.perClass[0].auc];
  assert.match(
    textOf(result.querySelector(".sentence")),
    new RegExp(
      `^In 2-fold cross-validation on 240 images from 40 groups, the better of 2 models, “large”, reached an AUC of ${inFolds.toFixed(3)} ` +
        `.* for “small” \\(difference \\+.* and ${external.toFixed(3)} .* on an external set of 120 images from 20 groups\\.$`,
    ),
  );
  assert.is(textOf(result.querySelector(".primary strong")), inFolds.toFixed(3));
  assert.is(result.querySelectorAll("figure").length, 1);
  assert.match(textOf(result.querySelector(".temper")), /External: At the threshold.*Found duplicates/);
  assert.match(textOf(document.querySelector("#result figure")), "Confusion matrix");
  const unfolded = [...page.querySelectorAll("figure table")];
  assert.ok(unfolded.length > 0 && unfolded.every((table) => table.querySelectorAll("tr").length <= 12));
});

test("a difference is turned to favour the variant that leads, and readers see no variant called none", () => {
  const reversed = renderReport(studyOf({ none: 5, full: 30 }));
  const text = textOf(parseHTML(reversed.get("report.html")).document.querySelector("main"));
  assert.match(text, /models, “images alone”, reached .* for “full” \(difference \+0\.\d+, 95% CI 0\./);
  assert.not.match(text.split("Every setting of the recipe")[0], /\bnone\b(?! of)/);
  assert.match(reversed.get("tables/metrics.csv"), '"none"');
});

const pageWith = (change) => {
  const study = studyOf({ full: 5 });
  const files = renderReport({ ...study, ...change(study) });
  const { document } = parseHTML(files.get("report.html"));
  return (selector) => textOf(document.querySelector(selector));
};

test("the first screen says that patients are unknown or inferred, and raises a shortcut", () => {
  const unknown = pageWith(({ samples, scored }) => {
    const lone = (each, at) => ({ ...each, group: loneGroup(String(at).padStart(16, "0")) });
    const predictions = scored.predictions.map(lone);
    return {
      samples: samples.map(lone),
      scored: { ...scored, predictions, results: studyResults(predictions, CLASSES) },
      shortcuts: [{ kind: "size", label: "red", auc: 0.97 }],
    };
  });
  assert.match(unknown(".sentence"), "on 60 images of unknown patients");
  assert.match(unknown(".temper > ul"), /^Patients are unknown\..*size alone tells "red" from the rest/);
  assert.match(unknown("#methods"), "Patients were not known");
  assert.not.match(unknown("main"), /\d patients/);
  const inferred = pageWith(({ samples }) => ({
    samples: samples.map((each) => ({ ...each, columns: { [INFERRED_FROM]: "the file names" } })),
  }));
  for (const part of [".temper > ul", "#methods", "#claim-checklist"])
    assert.match(inferred(part), "groups were inferred from the file names");
});

test("cases are counted as cases, and show what spoke for their answers", () => {
  const item = { name: "slides/a.svs#xywh=0,0,9,9", picture: "data:,", evidence: -1.5, attention: 0.25 };
  const text = pageWith(({ samples, scored }) => {
    const cases = [
      { prediction: scored.predictions[0], size: 2, items: [item], timeline: [{ time: 0, evidence: 1 }] },
    ];
    return {
      samples: samples.map((each) => ({ ...each, items: [each.image, each.image] })),
      scored: { ...scored, closeUps: [{ embedding: [], examples: [], cases }] },
    };
  });
  assert.match(text(".sentence"), "on 60 cases from 30 groups");
  assert.match(
    text("#methods"),
    "60 cases in 30 groups and 3 classes, with 120 cells, frames or tiles in all",
  );
  assert.not.match(text("main"), /by image/i);
  assert.match(text("#why-these-answers"), /−1\.50 attention 25% xywh=0,0,9,9.*What each frame adds/);
});

test("the Methods and CLAIM count the external test, and CLAIM has every limitation", () => {
  assert.match(
    textOf(page.querySelector("#methods")),
    "A further 120 images in 20 groups served as an external test",
  );
  const claim = parse(open.get("tables/claim.csv"), { bom: true, columns: true });
  assert.match(claim[1].answer, /^In 2-fold cross-validation/);
  assert.match(claim[34].answer, /300 images in 50 groups.*external test, 120 images in 20 groups/);
  assert.match(claim[39].answer, /Found duplicates.*External, “small”: /);
  assert.match(textOf(page.querySelector("#comparison table")), /Sensitivity for .*Specificity for /);
});

test("the summary names a separation in AUC when accuracy shows none", () => {
  const study = studyOf({ none: 0, full: 0 });
  // The same answers, but one variant's other probabilities rank the classes badly.
  const predictions = study.scored.predictions.map((each) => {
    const right = each.sample < 30;
    const guess = right ? each.label : (each.label + 1) % 3;
    const rest = each.variant === "full" && !right ? (at) => (at === each.label ? 0.39 : 0.01) : () => 0.2;
    const probabilities = CLASSES.map((_, at) => (at === guess ? 0.6 : rest(at)));
    return { ...each, probabilities, group: String(each.sample) };
  });
  const results = studyResults(predictions, CLASSES);
  const said = verdicts(results).join(" ");
  assert.equal(
    ["accuracy", "auc"].map((metric) => results.comparisons[0].withinFolds[metric].separated),
    [false, true],
  );
  assert.match(said, "Against images alone, full has higher mean AUC within folds");
  assert.not.match(said, "cannot separate");
});

test("mistakes of every set are listed, the least likely label first, and the counts add up", () => {
  const rowsOf = (name) => parse(open.get(`tables/${name}.csv`), { bom: true, columns: true });
  const mistakes = rowsOf("mistakes").filter(({ variant }) => variant === "small");
  assert.equal([...new Set(mistakes.map(({ set }) => set))].sort(), ["external", "folds", "test"]);
  const shares = mistakes.map((row) => Number(row.label_probability));
  assert.equal(
    shares,
    shares.toSorted((a, b) => a - b),
  );
  assert.equal(
    rowsOf("data").flatMap((row) => (row.class ? [] : `${row.split} ${row.images}/${row.groups}`)),
    ["All 300/50", "Fold 1 120/20", "Fold 2 120/20", "Test 60/10", "External 120/20"],
  );
  const claim = rowsOf("claim");
  assert.is(claim.length, 44);
  assert.match(claim[32].answer, "Scored on other data");
});

test("long names stay apart in figures, right-to-left names are isolated, and t-SNE has every fold", () => {
  const figure = (name) => parseHTML(open.get(`figures/${name}.svg`)).document;
  const cut = [...figure("confusion").querySelectorAll("text")]
    .map(textOf)
    .filter((text) => text.includes("…"));
  assert.is(new Set(cut).size, 2);
  assert.match(textOf(page.querySelector("#curves")), `(3) “${LONG[1]}”`);
  assert.not.match(open.get("report.html"), /(?<!\u2067)سرطان|سرطان 2(?!\u2069)/);
  assert.is(printable("ورم (حميد) (12%)"), "\u2067ورم (حميد)\u2069 (12%)");
  assert.match(open.get("figures/t-sne.svg"), /small, fold 1.*small, fold 2.*large, fold 2/s);
});

test("t-SNE keeps clusters apart, and gives the same picture again", () => {
  const random = new Random("clusters");
  const features = Array.from({ length: 45 }, (_, at) =>
    Array.from({ length: 8 }, (_, axis) => random.normal() + (axis === at % 3 ? 10 : 0)),
  );
  const points = embed(features);
  assert.equal(embed(features), points);
  for (const [at, { x, y }] of points.entries()) {
    const gaps = points.map((other, place) =>
      place === at ? Infinity : distance([x, y], [other.x, other.y]),
    );
    assert.is(gaps.indexOf(Math.min(...gaps)) % 3, at % 3);
  }
  for (const count of [1, 2, 5]) {
    const alike = embed(Array(count).fill([1, 2]));
    assert.is(alike.filter(({ x, y }) => Number.isFinite(x + y)).length, count);
  }
});

test.run();
