import { parse } from "csv-parse/sync";
import { parseHTML } from "linkedom";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { embed } from "#dist/report/embedding.js";
import { renderReport } from "#dist/report/page.js";
import { Random } from "#dist/random.js";
import { distance } from "../support/expect.js";
import { CLASSES, GROUP, studyOf } from "./findings.js";

const files = renderReport(studyOf({ none: 30, global: 6, full: 5 }));
const { document } = parseHTML(files.get("report.html"));
const textOf = (node) => node.textContent.replace(/\s+/g, " ").trim();
const tableOf = (name) => parse(files.get(`tables/${name}.csv`), { bom: true, columns: true });

test("the page gives each fold's accuracy, and says which variants the data separates", () => {
  const rows = [...document.querySelector("#scores table").querySelectorAll("tbody tr")];
  assert.equal([...rows[2].children].slice(0, 4).map(textOf), ["full", "90.0%", "93.3%", "91.7% ± 2.4"]);
  const summary = textOf(document.querySelector("#summary"));
  assert.match(summary, "global was more accurate than none by image: +40.0 points");
  assert.match(summary, "cannot separate full from global in accuracy by image: +1.7 points");
  assert.match(textOf(document.querySelector("header")), /not a medical device.*holds no images/);
});

test("users' text stays text in the page and in the figures", () => {
  assert.is(document.querySelectorAll("script, img, b, i, u").length, 0);
  for (const text of [CLASSES[0], GROUP, "</title><i>study", "<u>a warning</u>", "-0<b>.png", "<adapter>"])
    assert.match(textOf(document.body), text);
  const figures = [...files].filter(([name]) => name.endsWith(".svg"));
  assert.is(figures.length, 7);
  for (const [name, svg] of figures) {
    assert.not.match(svg, /<script|(?!\n)\p{Cc}|&(?!#?\w+;)|NaN|"red"/u, name);
  }
  assert.match(textOf(parseHTML(files.get("figures/t-sne.svg")).document.firstChild), CLASSES[0]);
});

test("no text in a table is a formula, and numbers stay numbers", () => {
  for (const [name, text] of [...files].filter(([name]) => name.endsWith(".csv"))) {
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
