// The sets of images that a run was scored on, in the report's order, and what their scores come to.
import type { MetricName } from "../../../src/evaluate/scores.js";
import { listed } from "../../../src/phrases.js";
import { headline, type Result } from "../../../src/report/headline.js";
import { titledResults } from "../../../src/report/titles.js";
import { describeSeeds, verdicts } from "../../../src/report/verdicts.js";
import type { RunEntry } from "../../worker/jobs/runs.js";
import { withinFolder } from "../data/folder.js";

export interface ScoredVariant extends Result {
  name: string;
  /** The sheet of its predictions, in the run's folder. */
  file: string;
}

export interface ScoredSet {
  title: string;
  primary: MetricName;
  /** The best first. */
  variants: ScoredVariant[];
  /** What comparing them shows. */
  findings: string[];
}

const HELD_OUT = { title: "Held-out test", file: "test-predictions.csv" };

export function scoredSets({ results, test }: RunEntry): ScoredSet[] {
  const { study, heldOut, tested } = results!;
  const rank = ({ name }: ScoredVariant): number => study?.ranking.indexOf(name) ?? 0;
  const setOf = (title: string, variants: ScoredVariant[], findings: string[] = []): ScoredSet => ({
    title,
    primary: study?.primary ?? "auc",
    variants: variants.sort((a, b) => rank(a) - rank(b)),
    findings,
  });
  const { title, file } = HELD_OUT;
  return [
    study &&
      setOf(
        "Cross-validation",
        study.variants.map((variant) => ({ ...variant, file: "predictions.csv" })),
        [...verdicts(titledResults(study)), ...(study.seeds ? [describeSeeds(study.seeds)] : [])],
      ),
    study?.test &&
      setOf(
        title,
        study.test.variants.map((variant) => ({ ...variant, file })),
      ),
    heldOut && setOf(title, [{ name: "", pooled: heldOut, file }]),
    tested &&
      setOf(
        listed(test!.data.map((path) => withinFolder(path) || path)),
        tested.map(({ variant, scores, predictions }) => ({
          name: variant,
          pooled: scores,
          file: predictions,
        })),
      ),
  ].filter((set) => set !== undefined);
}

/** The customary bands of an AUC. */
const BANDS = [
  [0.9, "very well"],
  [0.8, "well"],
  [0.7, "fairly well"],
] as const;

/** It goes by the low end of the AUC's interval, so that a small test cannot earn praise by luck. */
export function verdictOn(result: Result, mayBeFlattered: boolean): { text: string; isGood: boolean } {
  const [lowest] = headline(result, "auc").interval ?? [];
  if (lowest === undefined) return { text: "This test is too small to judge the model by.", isGood: false };
  if (lowest <= 0.5) return { text: "This test cannot tell the model from guessing.", isGood: false };
  const band = BANDS.find(([least]) => lowest >= least)?.[1];
  const text = band ? `tells the classes apart ${band}` : "does better than guessing";
  const doubt = mayBeFlattered ? ", but the test may flatter it" : "";
  return { text: `In this test, the model ${text}${doubt}.`, isGood: band !== undefined && !mayBeFlattered };
}
