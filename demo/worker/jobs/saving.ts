// The files that a user takes away from a run.
import { InputError } from "../../../src/errors.js";
import { exportModel, type ExportOptions } from "../../../src/workflows/export.js";
import { report, type ReportOptions } from "../../../src/workflows/report.js";
import type { PickedFile } from "../picked-files.js";
import { collectFiles, filesBelow } from "../storage.js";
import { folderOf, readRun, withRun } from "./runs.js";
import { type Listener, openSession } from "./session.js";

export type ReportChoice = Pick<ReportOptions, "images" | "anonymous" | "by" | "reader">;
export type PredictorChoice = Pick<ExportOptions, "imageKind" | "trainedOn" | "anonymous">;

/** What `train` and `study` write of their own data. */
const OWN_PREDICTIONS = ["predictions.csv", "test-predictions.csv"];

/** report.html, with its figures and tables. The data that the run was tested on stands beside its own. */
export function reportFiles(
  id: string,
  choice: ReportChoice,
  files: PickedFile[],
  tell: Listener,
): Promise<PickedFile[]> {
  return withRun(id, async (entry) => {
    const { platform, options } = await openSession({ files }, {}, tell);
    const test = entry.results?.tested && entry.test;
    return collectFiles((out) =>
      report(platform, { ...test, ...choice, ...options, folder: folderOf(entry), out }),
    );
  });
}

export async function predictionFiles(id: string): Promise<PickedFile[]> {
  const entry = await readRun(id);
  const names = [...OWN_PREDICTIONS, ...(entry.results?.tested ?? []).map(({ predictions }) => predictions)];
  const files = (await filesBelow(folderOf(entry))).filter(({ path }) => names.includes(path));
  if (files.length > 0) return files;
  throw new InputError("This run has predicted nothing yet. Score a test set first.");
}

/** The kept epoch's. */
export async function modelFiles(id: string): Promise<PickedFile[]> {
  const files = await filesBelow(`${folderOf(await readRun(id))}/model`);
  if (files.length > 0) return files;
  throw new InputError("No model is saved here. It is saved when the first epoch ends.");
}

/** `page` is the predictor, as built, with no model in it. */
export function predictorFile(
  id: string,
  choice: PredictorChoice,
  page: string,
  tell: Listener,
): Promise<Blob> {
  return withRun(id, async (entry) => {
    const { platform, options } = await openSession({ files: [] }, {}, tell);
    const { signal, onEvent } = options;
    // With no test set, the card has the scores of the run's own held-out rows.
    const card = { ...choice, scores: entry.results?.tested?.[0].scores };
    const [{ blob }] = await collectFiles((folder) =>
      exportModel(
        { ...platform, predictorPage: () => Promise.resolve(page) },
        { ...card, signal, onEvent, model: folderOf(entry), html: `${folder}/predictor.html` },
      ),
    );
    return blob;
  });
}
