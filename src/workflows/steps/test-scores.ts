// The test scores for a model's card: its run's own, or those that `evaluate` gave for this very model.
import { InputError, option } from "../../errors.js";
import { validated } from "../../models/io/json.js";
import type { StoredModel } from "../../models/stored.js";
import { migrateTestScores } from "../../records/migrations/index.js";
import { testScoresSchema, type TestScores } from "../../report/card-scores.js";
import { readJson } from "../folders/json-files.js";
import { findRun } from "../folders/report-records.js";
import { RunFolder } from "../folders/run-folder.js";
import { digestOfModel } from "../../records/run-record.js";
import type { Platform } from "../platform.js";
import { isSameDecision } from "./decision.js";
import { unlessRefused } from "./recorded-data.js";

/** Nothing for a model that is no run's, or whose run held out no test. */
export async function ownScores(
  platform: Platform,
  reference: string,
  model: StoredModel,
): Promise<TestScores | undefined> {
  const run = await findRun(platform, reference);
  const file = run && (await RunFolder.open(platform, run.path)).testPath;
  if (!file || !(await platform.storage.exists(file))) return undefined;
  const stored = await readJson(platform.storage, file);
  // In a run with no test, `evaluate` may have written any model's scores under that name.
  if (stored instanceof Object && "scored" in stored)
    return unlessRefused(checkedScores(platform, stored, model));
  const json = migrateTestScores(stored);
  return json === undefined ? undefined : validated(testScoresSchema, json, file);
}

/** `given` is what `evaluate` returned, or a file of it. Scores that the predictor would not reach are refused. */
export async function checkedScores(
  { storage }: Platform,
  given: string | object,
  model: StoredModel,
): Promise<TestScores> {
  const isFile = typeof given === "string";
  const [name, json] = [
    option("scores", isFile ? given : undefined),
    isFile ? await readJson(storage, given) : given,
  ];
  const refusal = (fault: string): InputError =>
    new InputError(`${name} ${fault}. Evaluate this model as it is stored, and give the result.`);
  if (!(json instanceof Object && "scored" in json)) throw refusal("does not say which model was scored");

  const scores = validated(testScoresSchema, json, name);
  const { weights, decision, views, merged } = scores.scored!;
  if (weights.length > 1) throw refusal("is of a study's folds together");
  if (weights[0] !== (await digestOfModel(model))) throw refusal("is of another model");
  if (merged) throw refusal("is of merged classes");
  if (!isSameDecision(decision, model.decision))
    throw refusal("is of another operating point than the model's");
  if (views > 1) throw refusal(`is of ${views} averaged views, and the predictor takes one`);
  return scores;
}
