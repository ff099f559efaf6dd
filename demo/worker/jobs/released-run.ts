// Version 0.1's page kept one run, in format 1, with each of its parts under a key of its own.
import { digestOf } from "../../../src/data/images/prepare.js";
import { InputError } from "../../../src/errors.js";
import type { StoredModel } from "../../../src/models/stored.js";
import { decodeCheckpoint } from "../../../src/train/checkpoint.js";
import { dataNeeds } from "../../../src/train/design.js";
import { parseRecipe, type Recipe } from "../../../src/train/recipe.js";
import { isFinished } from "../../../src/train/run.js";
import { RunFolder } from "../../../src/workflows/folders/run-folder.js";
import { digestOfModel } from "../../../src/workflows/folders/run-record.js";
import { Job } from "../../../src/workflows/steps/job.js";
import { listData } from "../../../src/workflows/steps/recorded-data.js";
import { onGpu } from "../device.js";
import { readModel } from "../model-files.js";
import { type PickedFile, readPicked } from "../picked-files.js";
import { browserPlatform } from "../platform.js";
import { browserStorage, isLasting, readEntry } from "../storage.js";
import { folderOf, newEntry, saveRun } from "./runs.js";
import { syntheticFolder } from "./synthetic-folder.js";

interface ReleasedRecord {
  format: number;
  recipe: Recipe;
  /** The synthetic pairs have none. */
  path?: string;
  fingerprint: string;
  summary: string;
  notes: string[];
}

const KEYS = ["record", "start", "log", "checkpoint", "model"];

/** Makes that run one of this page's, if the browser has it. */
export async function adoptReleasedRun(): Promise<void> {
  // That page holds this lock while it trains.
  if (await readEntry("record")) await browserStorage.withLock("run", adopt);
}

async function adopt(): Promise<void> {
  const record = await readEntry<ReleasedRecord>("record");
  if (!record) return;
  if (record.format !== 1)
    throw new InputError(
      `A run saved in this browser has format ${record.format}, which this page cannot read.`,
    );
  const { path, summary, notes } = record;
  const recipe = parseRecipe(record.recipe, "The saved run");
  const start = await readEntry<StoredModel>("start");
  const checkpointFile = await readEntry<Blob>("checkpoint");
  const checkpoint =
    checkpointFile &&
    decodeCheckpoint(await readPicked({ path: "The saved run", blob: checkpointFile }), "The saved run");
  const request = {
    name: "Earlier run",
    source: path ? { data: [path] } : syntheticFolder().source,
    synthetic: !path,
    settings: { recipe, init: recipe.init },
    decision: {},
  };
  // The same run has the same id, so a try that was cut short is taken up again.
  const entry = newEntry(request, await digestOf(new TextEncoder().encode(JSON.stringify(record))));
  entry.notes = [summary, ...notes];
  if (checkpoint && isFinished(checkpoint.log, recipe)) entry.results = { warnings: [] };

  const folder = await RunFolder.open(browserPlatform(), folderOf(entry));
  await folder.claim({
    recipe,
    data: path ? record.fingerprint : await syntheticFingerprint(recipe),
    start: await digestOfModel(start),
    source: { paths: entry.source.data },
    // It did not record its kernels.
    ...(await onGpu(recipe.precision, ({ adapter, tuning }) => ({ adapter: adapter.name, kernels: tuning }))),
  });
  const model = await readEntry<PickedFile[]>("model");
  if (model) await folder.saveModel(await readModel(model));
  if (checkpoint) await folder.saveCheckpoint(checkpoint);
  await saveRun(entry, start);
  if (isLasting()) for (const key of KEYS) await browserStorage.remove(key);
}

/** Its synthetic pairs were the same pictures, but in no files. */
async function syntheticFingerprint(recipe: Recipe): Promise<string> {
  const { files, source } = syntheticFolder();
  const job = new Job(browserPlatform({ picked: files }));
  return (await listData(job, { paths: source.data }, dataNeeds(recipe).modalities)).fingerprint;
}
