// Which files make up a model, a run or a study. What a user has put beside them, such as predictions, does not.
import { splitSettings } from "../../models/io/bare/settings.js";
import { WEIGHTS_ENDING } from "../../models/io/listing.js";
import { findRun } from "../folders/report-records.js";
import { readStudyRecord, StudyFolder } from "../folders/study-folder.js";
import type { Platform } from "../platform.js";

const OF_A_MODEL = /^(preprocessor_)?config\.json$|\.index\.json$/;
const OF_A_RUN = /^(recipe\.json|samples\.csv|log\.jsonl)$/;
const FOLDERS_OF_A_RUN = /^(model|teachers|epochs-\d+)$/;
const OF_A_TEST = ["test.json", "test-predictions.csv"];
const OF_A_STUDY = ["study.json", "samples.csv", "metrics.json", "predictions.csv", "test-predictions.csv"];

/** A model that is part of a run or a study brings all of that. Some of the paths may not exist. */
export async function filesOfModel(platform: Platform, reference: string): Promise<string[]> {
  const { storage, paths } = platform;
  const named = paths.resolve((await storage.exists(reference)) ? reference : splitSettings(reference).path);
  const found = storage.describe?.(named);
  if (!found) return [];
  const folder = found.type === "folder" ? (found.linksTo ?? named) : paths.dirname(named);
  const run = (await findRun(platform, folder).catch(() => undefined))?.path;
  const study = await studyAround(platform, run ?? folder);
  const files = [named, ...(await filesBelow(platform, run ?? folder))];
  if (run && (await hasOwnTest(platform, run))) files.push(...OF_A_TEST.map((name) => paths.join(run, name)));
  if (!study) return files;
  for (const fold of study.tasks.map((task) => study.runPath(task)))
    files.push(paths.join(fold, "predictions.json"), ...(await filesBelow(platform, fold)));
  return [...files, ...OF_A_STUDY.map((name) => paths.join(study.path, name))];
}

/** The study that a folder is, or that it is a variant or a fold of. */
async function studyAround(platform: Platform, folder: string): Promise<StudyFolder | undefined> {
  const { dirname } = platform.paths;
  for (const path of [folder, dirname(folder), dirname(dirname(folder))]) {
    const record = await readStudyRecord(platform, path).catch(() => undefined);
    if (record) return new StudyFolder(platform, path, record);
  }
  return undefined;
}

async function filesBelow(platform: Platform, folder: string): Promise<string[]> {
  const { storage, paths } = platform;
  const files: string[] = [];
  for (const name of await storage.list(folder).catch(() => [])) {
    const path = paths.join(folder, name);
    if (WEIGHTS_ENDING.test(name) || OF_A_MODEL.test(name) || OF_A_RUN.test(name)) files.push(path);
    else if (FOLDERS_OF_A_RUN.test(name) || paths.parse(folder).base === "teachers")
      files.push(...(await filesBelow(platform, path)));
  }
  return files;
}

/** In a run that held out no test, those names are free, and `evaluate` may have been given them. */
async function hasOwnTest({ storage, paths }: Platform, run: string): Promise<boolean> {
  const scores = await storage.read(paths.join(run, OF_A_TEST[0])).catch(() => undefined);
  return scores !== undefined && !new TextDecoder().decode(scores).includes('"scored":');
}
