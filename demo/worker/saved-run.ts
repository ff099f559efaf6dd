// The one run that this browser keeps: a run's folder, as on the command line, and what the page shows of it.
import { InputError } from "../../src/errors.js";
import type { StoredModel } from "../../src/models/stored.js";
import { decodeCheckpoint, type EpochLog } from "../../src/train/checkpoint.js";
import { parseRecipe, type Recipe } from "../../src/train/recipe.js";
import { RunFolder } from "../../src/workflows/folders/run-folder.js";
import { digestOfModel } from "../../src/workflows/folders/run-record.js";
import type { DataSource } from "../../src/workflows/steps/data.js";
import { onGpu } from "./device.js";
import { readModel } from "./model-files.js";
import { type PickedFile, readPicked } from "./picked-files.js";
import { browserPlatform } from "./platform.js";
import { allKeys, browserStorage, isLasting, readEntry, writeEntries } from "./storage.js";

const FORMAT = 2;

/** Which of a folder's files a run reads, and how. */
export interface DataChoice {
  /** The folder or manifest. */
  path: string;
  columns?: DataSource["columns"];
  /** A manifest to score the finished model on. */
  test?: string;
}

/** A run on the synthetic pairs has no `path`. */
export interface RunEntry extends Partial<DataChoice> {
  /** The run's folder. Each run has a new one, so the last is whole until the next has begun. */
  out: string;
  recipe: Recipe;
  /** What it trains on, and what the user should know about that. */
  summary: string;
  notes: string[];
}

export interface SavedRun extends RunEntry {
  log: EpochLog[];
}

/** The model of the run that this tab shows, which another tab may since have replaced. */
let shownModel: PickedFile[] = [];

export async function readRunEntry(): Promise<RunEntry | undefined> {
  const entry = await readEntry<RunEntry & { format: number; fingerprint: string }>("record");
  if (entry?.format === 1) return upgrade(entry);
  if (!entry || entry.format === FORMAT) return entry;
  throw new InputError(
    `The run saved in this browser has format ${entry.format}, and this page reads ${FORMAT}. Resume it with a newer lumengrad, or clear this site's data in the browser's settings.`,
  );
}

/** The run as it now stands, for this tab to show. */
export async function showRun(entry: RunEntry): Promise<SavedRun> {
  const folder = await RunFolder.open(browserPlatform(), entry.out);
  shownModel = [];
  for (const path of await browserStorage.list(folder.modelPath))
    shownModel.push({ path, blob: (await readEntry<Blob>(`${folder.modelPath}/${path}`))! });
  return { ...entry, log: await folder.readLog() };
}

export async function readSavedRun(): Promise<SavedRun | undefined> {
  const entry = await readRunEntry();
  return entry && showRun(entry);
}

export function startingPoint(): Promise<StoredModel | undefined> {
  return readEntry("start");
}

/** The files of the best epoch's model. */
export function trainedModel(): PickedFile[] {
  if (shownModel.length > 0) return shownModel;
  throw new InputError("No model is saved here. It is saved when the first epoch ends.");
}

/** Two tabs would replace each other's runs. */
export function withRunLock<T>(work: () => Promise<T>): Promise<T> {
  return browserStorage.withLock("run", work);
}

export function discardRun(): Promise<void> {
  return withRunLock(() => removeAllBut(() => false));
}

export function updateRun(entry: RunEntry): Promise<void> {
  return writeEntries({ record: { ...entry, format: FORMAT } });
}

export async function replaceRun(entry: RunEntry, start: StoredModel | undefined): Promise<void> {
  await writeEntries({ record: { ...entry, format: FORMAT }, start });
  await removeAllBut((key) => ["record", "start", entry.out].includes(key.split("/")[0]));
}

async function removeAllBut(isKept: (key: string) => boolean): Promise<void> {
  for (const key of await allKeys()) if (!isKept(key)) await browserStorage.remove(key);
}

/** Format 1 kept a run's parts under keys of their own, and did not record its kernels. */
async function upgrade({ fingerprint, ...old }: RunEntry & { fingerprint: string }): Promise<RunEntry> {
  const entry = { ...old, out: "upgraded-run", recipe: parseRecipe(old.recipe, "The saved run") };
  const start = await startingPoint();
  const folder = await RunFolder.open(browserPlatform(), entry.out);
  const device = await onGpu(entry.recipe.precision, ({ adapter, tuning }) => ({
    adapter: adapter.name,
    kernels: tuning,
  }));
  const source = { paths: [entry.path ?? "synthetic"] };
  await folder.claim({
    recipe: entry.recipe,
    data: fingerprint,
    start: await digestOfModel(start),
    source,
    ...device,
  });

  const [path, blob, model] = [
    "The saved run",
    await readEntry<Blob>("checkpoint"),
    await readEntry<PickedFile[]>("model"),
  ];
  if (model) await folder.saveModel(await readModel(model));
  if (blob) await folder.saveCheckpoint(decodeCheckpoint(await readPicked({ path, blob }), path));
  if (isLasting()) await replaceRun(entry, start);
  return entry;
}
