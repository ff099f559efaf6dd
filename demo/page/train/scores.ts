// A finished run's main scores, in the report's words. The report has the rest.
import { distinct } from "../../../src/collections.js";
import type { MetricName } from "../../../src/evaluate/scores.js";
import { counted, listed } from "../../../src/phrases.js";
import { headline, type Headline, type Result } from "../../../src/report/headline.js";
import { type Compared, describeSeeds, headlineTitle, verdicts } from "../../../src/report/verdicts.js";
import { capitalised, intervalText, scoreText } from "../../../src/report/wording.js";
import type { RunEntry } from "../../worker/jobs/runs.js";
import { element } from "../dom.js";
import { noteItems, tableOf } from "./parts.js";

type Scored = Result & { name: string };

export function scoresOf({ results, test }: RunEntry): HTMLElement[] {
  const { study, heldOut, tested } = results!;
  const metrics = distinct<MetricName>([study?.primary ?? "auc", "auc", "accuracy", "balancedAccuracy"]);
  const sets = [
    study && setOf("Cross-validation, as the mean within folds", metrics, study.variants, findingsOf(study)),
    study?.test && setOf("The held-out test part", metrics, study.test.variants),
    heldOut && setOf("The held-out test part", metrics, [{ name: "", pooled: heldOut }]),
    tested &&
      setOf(
        listed(test!.data),
        metrics,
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

function setOf(
  title: string,
  leading: MetricName[],
  variants: Scored[],
  findings: string[] = [],
): HTMLElement[] {
  const [{ pooled: first }] = variants;
  const several = variants.length > 1;
  const rates: MetricName[] = first.operatingPoint ? ["sensitivity", "specificity"] : [];
  const metrics = distinct([...leading, ...rates]);
  const table = tableOf(
    [
      ["", ...variants.map(({ name }) => (several ? name : "Score"))],
      ...metrics.map((metric) => [
        capitalised(headlineTitle(metric, first)),
        ...variants.map((variant) => cellOf(headline(variant, metric))),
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

function cellOf({ metric, value, interval }: Headline): (Node | string)[] {
  return [
    scoreText(metric, value),
    element("span", { className: "hint" }, interval ? ` 95% CI ${intervalText(metric, interval)}` : ""),
  ];
}
