// A finished run's main scores, in the report's words. The report has the rest.
import type { Assessment } from "../../../src/evaluate/assessment.js";
import type { MetricName } from "../../../src/evaluate/scores.js";
import { counted, listed } from "../../../src/phrases.js";
import { type Compared, describeSeeds, headlineTitle, verdicts } from "../../../src/report/verdicts.js";
import { capitalised, intervalText, scoreText } from "../../../src/report/wording.js";
import { headlineOf } from "../../../src/study/results.js";
import type { RunEntry } from "../../worker/jobs/runs.js";
import { element } from "../dom.js";
import { noteItems, tableOf } from "./parts.js";

interface Scored {
  name: string;
  pooled: Assessment;
}

export function scoresOf({ results, test }: RunEntry): HTMLElement[] {
  const { study, heldOut, tested } = results!;
  const sets = [
    study && setOf("Cross-validation, all folds together", study.variants, findingsOf(study)),
    study?.test && setOf("The held-out test part", study.test.variants),
    heldOut && setOf("The held-out test part", [{ name: "", pooled: heldOut }]),
    tested &&
      setOf(
        listed(test!.data),
        tested.map(({ variant, scores }) => ({ name: variant, pooled: scores })),
      ),
  ].filter((set) => set !== undefined);
  if (sets.length > 0) return sets.flat();
  return [
    element("p", {}, "It has not been tested. Validation chose the epoch, so its scores flatter the model."),
  ];
}

function findingsOf(study: Compared): string[] {
  return [...verdicts(study), ...(study.seeds ? [describeSeeds(study.seeds)] : [])];
}

function setOf(title: string, variants: Scored[], findings: string[] = []): HTMLElement[] {
  const [{ pooled: first }] = variants;
  const several = variants.length > 1;
  const metrics: MetricName[] = ["auc", "accuracy", "balancedAccuracy"];
  if (first.operatingPoint) metrics.push("sensitivity", "specificity");
  const table = tableOf(
    [
      ["", ...variants.map(({ name }) => (several ? name : "Score"))],
      ...metrics.map((metric) => [
        capitalised(headlineTitle(metric, first)),
        ...variants.map(({ pooled }) => cellOf(metric, pooled)),
      ]),
    ],
    `${title}: ${counted(first.samples, "image")} in ${counted(first.groups, "group")}`,
  );
  const warnings = variants.flatMap(({ name, pooled }) =>
    pooled.warnings.map((warning) => (several ? `${name}: ${warning}` : warning)),
  );
  return [
    element("div", { className: "scrolls" }, table),
    element("ul", { className: "notes" }, ...noteItems([...findings, ...warnings])),
  ];
}

function cellOf(metric: MetricName, scores: Assessment): (Node | string)[] {
  const interval = headlineOf(scores.intervals, metric, scores);
  return [
    scoreText(metric, headlineOf(scores, metric, scores)),
    element("span", { className: "hint" }, interval ? ` 95% CI ${intervalText(metric, interval)}` : ""),
  ];
}
