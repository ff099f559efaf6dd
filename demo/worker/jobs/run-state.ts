// How far a run has come, read from its folder.
import type { EpochLog } from "../../../src/train/checkpoint.js";
import type { Recipe } from "../../../src/train/recipe.js";
import { RunFolder } from "../../../src/workflows/folders/run-folder.js";
import { readStudyRecord, StudyFolder } from "../../../src/workflows/folders/study-folder.js";
import { isTraining } from "../../training-lock.js";
import { browserPlatform } from "../platform.js";
import { isLasting } from "../storage.js";
import { folderOf, readRun, type RunEntry, runIds } from "./runs.js";

export interface RunState extends RunEntry {
  /** As it was settled. Of a study, this and the log are of the latest model to have begun. */
  recipe?: Recipe;
  log: EpochLog[];
  /** How many of a study's models are trained and scored. */
  models?: { done: number; total: number };
  /** Whether any tab is training it now. */
  running: boolean;
  /** Whether it will outlast a reload. */
  lasting: boolean;
}

/** The newest first. One that cannot be read does not hide the others. */
export async function listRuns(): Promise<{ runs: RunState[]; problems: string[] }> {
  const read = await Promise.allSettled((await runIds()).map(async (id) => stateOf(await readRun(id))));
  return {
    runs: read
      .flatMap((each) => (each.status === "fulfilled" ? each.value : []))
      .sort((a, b) => b.begun - a.begun),
    problems: read.flatMap((each) => (each.status === "rejected" ? (each.reason as Error).message : [])),
  };
}

export async function stateOf(entry: RunEntry): Promise<RunState> {
  const study = entry.study && (await studyFolderOf(entry));
  const paths = study ? study.tasks.map((task) => study.runPath(task)) : [folderOf(entry)];
  const folders = await Promise.all(paths.map((path) => RunFolder.open(browserPlatform(), path)));
  const latest = folders.findLast(({ record }) => record);
  const [stored, running] = [(await latest?.readLog()) ?? [], await isTraining(entry.id)];
  const unstored = running ? entry.recentEpochs?.filter(({ epoch }) => epoch > stored.length) : [];
  return {
    ...entry,
    running,
    recipe: latest?.record!.recipe,
    log: [...stored, ...(unstored ?? [])],
    models: study && { done: paths.length - (await study.outstanding()).length, total: paths.length },
    lasting: isLasting(),
  };
}

export async function studyFolderOf(entry: RunEntry): Promise<StudyFolder> {
  const [platform, path] = [browserPlatform(), folderOf(entry)];
  return new StudyFolder(platform, path, (await readStudyRecord(platform, path))!);
}
