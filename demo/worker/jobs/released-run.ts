// Moves the one run that the first release's page kept into this page's list of runs.
import { digestOf } from "../../../src/data/images/prepare.js";
import type { StoredModel } from "../../../src/models/stored.js";
import {
  FIRST_PAGE_KEYS,
  recipeOfFirstPage,
  runOfFirstPage,
  type FirstPageRecord,
} from "../../../src/records/migrations/page.js";
import { digestOfModel, RECIPE_FILE } from "../../../src/records/run-record.js";
import { decodeCheckpoint } from "../../../src/train/checkpoint.js";
import { dataNeeds } from "../../../src/train/design.js";
import { isFinished } from "../../../src/train/run.js";
import { jsonText } from "../../../src/workflows/folders/json-files.js";
import { RunFolder } from "../../../src/workflows/folders/run-folder.js";
import { Job } from "../../../src/workflows/steps/job.js";
import { listData } from "../../../src/workflows/steps/recorded-data.js";
import { onGpu } from "../device.js";
import { readModel } from "../model-files.js";
import { type PickedFile, readPicked } from "../picked-files.js";
import { browserPlatform } from "../platform.js";
import { browserStorage, isLasting, readEntry } from "../storage.js";
import { folderOf, newEntry, saveRun } from "./runs.js";
import { syntheticFolder } from "./synthetic-folder.js";

/** Makes that run one of this page's, if the browser has it. */
export async function adoptReleasedRun(): Promise<void> {
  // That page holds this lock while it trains.
  if (await readEntry("record")) await browserStorage.withLock("run", adopt);
}

async function adopt(): Promise<void> {
  const record = await readEntry<FirstPageRecord>("record");
  if (!record) return;
  const { path, summary, notes } = record;
  const recipe = recipeOfFirstPage(record);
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
  const run = await runOfFirstPage(record, {
    paths: entry.source.data,
    start: await digestOfModel(start),
    ...(await onGpu(recipe.precision, ({ adapter, tuning }) => ({ adapter: adapter.name, kernels: tuning }))),
    async syntheticSamples() {
      const { files, source } = syntheticFolder();
      const job = new Job(browserPlatform({ picked: files }));
      return (await listData(job, { paths: source.data, verbatim: "stills" }, dataNeeds(recipe).modalities))
        .samples;
    },
  });
  await folder.write(RECIPE_FILE, jsonText(run));
  const model = await readEntry<PickedFile[]>("model");
  if (model) await folder.saveModel(await readModel(model));
  if (checkpoint) await folder.saveCheckpoint(checkpoint);
  await saveRun(entry, start);
  if (isLasting()) for (const key of FIRST_PAGE_KEYS) await browserStorage.remove(key);
}
