// The terminal and the report give the same figure the same name.
import { parseHTML } from "linkedom";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { formatMetrics } from "#dist/cli/metric-tables.js";
import { formatStudy } from "#dist/cli/study-tables.js";
import { computeMetrics } from "#dist/evaluate/metrics.js";
import { metricsTable } from "#dist/report/score-tables.js";
import { summary } from "#dist/report/summary.js";
import { html } from "#dist/report/html.js";
import { studyResults } from "#dist/study/results.js";
import { metricsFile } from "#dist/workflows/folders/study-outcome.js";
import { studyOf } from "./findings.js";

const textOf = (content) =>
  parseHTML(html`<main>${content}</main>`.source)
    .document.querySelector("main")
    .textContent.replace(/\s+/g, " ");

/** Each is [fold, label, probabilities]. */
const predictionsOf = (rows) =>
  rows.map(([fold, label, probabilities], sample) => ({
    ...{ variant: "full", image: `${sample}.png`, group: `${sample}` },
    ...{ fold, sample, label, probabilities },
  }));

test("a study leads with the mean within folds, and calls the other AUC pooled", () => {
  // Each fold ranks its own images rightly, and the second scores all of them higher.
  const scores = [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9];
  const rows = scores.map((score, at) => [1 + (at >> 2), (at >> 1) % 2, [1 - score, score]]);
  const results = studyResults(predictionsOf(rows), ["benign", "malignant"]);
  const { title, value, withinFolds } = metricsFile({ results }).variants[0].headline;
  assert.equal([title, value, withinFolds], ["AUC", 1, true]);

  const printed = formatStudy(results);
  assert.match(printed, /^Primary result: AUC 1\.000 \(.*\), as the mean within folds\./);
  assert.match(printed, /within folds +pooled, by image\n[^]*\nAUC +1\.000 \(.*\) +0\.750 /);
  assert.match(formatStudy({ ...results, primary: "accuracy" }), /^Primary result: accuracy 0\.500 /);

  const findings = studyOf({ full: 0 });
  const said = textOf(summary({ ...findings, scored: { ...findings.scored, results } }));
  assert.match(said, /Within folds ?1\.000 .*By image, folds pooled ?0\.750 /);
});

test("a fold that lacks a class leaves the pooled AUC to lead, and one with a single group of it keeps the pairing", () => {
  const classes = ["benign", "malignant"];
  const scoreOf = (at, label) => 0.1 + 0.3 * label + ((at * 7) % 11) / 22;
  const rowsWith = (isMalignant) =>
    Array.from({ length: 60 }, (_, at) => {
      const label = Number(isMalignant(at));
      return [1 + (at % 3), label, [1 - scoreOf(at, label), scoreOf(at, label)]];
    });
  const lacking = studyResults(predictionsOf(rowsWith((at) => at < 30 && at % 3 > 0)), classes);
  const { value, withinFolds } = metricsFile({ results: lacking }).variants[0].headline;
  assert.equal([value, withinFolds], [lacking.variants[0].pooled.auc, false]);

  const once = predictionsOf(rowsWith((at) => at === 0 || (at < 30 && at % 3 > 0)));
  const { comparisons } = studyResults(
    [...once, ...once.map((each) => ({ ...each, variant: "copy" }))],
    classes,
  );
  const [low, high] = comparisons[0].withinFolds.auc.interval;
  const [own] = studyResults(once, classes).variants;
  assert.ok(high - low < own.withinFolds.auc.interval[1] - own.withinFolds.auc.interval[0]);
});

test("sensitivity is the positive class's, and a mean over classes is called one", () => {
  const answering = (label) => [0, 1, 2].map((at) => (at === label ? 0.8 : 0.1));
  // One BCC of two is missed, and all else is right.
  const rows = [0, 0, 1, 1, 2, 2].map((label, at) => [1, label, answering(at === 0 ? 1 : label)]);
  const classes = ["BCC", "melanoma", "nevus"];
  const resultsBy = (decision) =>
    studyResults(predictionsOf(rows), classes, { decisions: new Map([["full", decision]]) });

  const ofBcc = resultsBy({ temperature: 1, positive: "BCC" });
  const printed = formatMetrics(ofBcc.variants[0].pooled);
  assert.match(printed, /^Primary result: AUC for “BCC” 0\.750 /);
  assert.match(printed, /^sensitivity for “BCC” +0\.500 /m);
  assert.match(textOf(metricsTable(ofBcc, "byImage")), /Sensitivity for “BCC” ?50\.0%/);

  assert.match(formatMetrics(resultsBy().variants[0].pooled), /^mean sensitivity +0\.833 /m);
  assert.match(textOf(metricsTable(resultsBy(), "byImage")), /Mean sensitivity ?83\.3%/);
});

test("a test that an earlier release scored, with no intervals or groups, is still printed", () => {
  const cases = [0, 1].map((label) => ({ label, probabilities: [1 - label, label] }));
  assert.match(formatMetrics(computeMetrics(cases, ["a", "b"])), /^Primary result: AUC 1\.000\.\n/);
});

test.run();
