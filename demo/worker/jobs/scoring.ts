import { basename, dirname } from "pathe";
import { evaluate } from "../../../src/workflows/evaluate.js";
import type { DataChoice } from "./requests.js";
import { studyFolderOf } from "./run-state.js";
import { folderOf, type Results, type RunEntry } from "./runs.js";
import type { Session } from "./session.js";

/** Scores a run's model, or each variant of a study by its models together. */
export async function scoreOn(
  test: DataChoice,
  entry: RunEntry,
  { platform, options }: Session,
): Promise<Results["tested"]> {
  const tested: Results["tested"] = [];
  for (const [variant, model] of await modelsOf(entry)) {
    const predictions = `external-predictions${variant && `-${basename(model)}`}.csv`;
    const request = { ...test, ...options, model, predictions: `${folderOf(entry)}/${predictions}` };
    tested.push({ variant, predictions, scores: await evaluate(platform, request) });
  }
  return tested;
}

/** Their folders, by the variants' names. One model has no name. */
async function modelsOf(entry: RunEntry): Promise<Map<string, string>> {
  if (!entry.study) return new Map([["", folderOf(entry)]]);
  const study = await studyFolderOf(entry);
  return new Map(
    study.tasks.map((task) => [study.record.variants[task.variant].name, dirname(study.runPath(task))]),
  );
}
