// The results in a run's or a study's folder. Users open these and add to them, so they are outputs like any other.
import type { Paths } from "../platform.js";
import { SCORED_PREDICTIONS, STUDY_METRICS, STUDY_PREDICTIONS } from "./kinds.js";
import type { Output } from "./outputs.js";

export function testPredictionsOfRun({ join }: Paths, run: string): Output {
  return { path: join(run, "test-predictions.csv"), kind: SCORED_PREDICTIONS, option: "out" };
}

export function resultsOfStudy(
  { join }: Paths,
  study: string,
): Record<"predictions" | "testPredictions" | "metrics", Output> {
  return {
    predictions: { path: join(study, "predictions.csv"), kind: STUDY_PREDICTIONS, option: "out" },
    testPredictions: { path: join(study, "test-predictions.csv"), kind: STUDY_PREDICTIONS, option: "out" },
    metrics: { path: join(study, "metrics.json"), kind: STUDY_METRICS, option: "out" },
  };
}
