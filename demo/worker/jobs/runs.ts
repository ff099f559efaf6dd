// The runs that this browser keeps. Each has a folder, as on the command line, an entry and its starting model.
import { InputError } from "../../../src/errors.js";
import type { Assessment } from "../../../src/evaluate/assessment.js";
import type { Decision, StoredModel } from "../../../src/models/stored.js";
import type { EpochLog } from "../../../src/train/checkpoint.js";
import { withoutRetiredOptions } from "../../../src/records/migrations/page.js";
import type { Evaluation } from "../../../src/workflows/evaluate.js";
import type { RunOutline } from "../../../src/workflows/events.js";
import type { StudyMetrics } from "../../../src/workflows/folders/study-outcome.js";
import { browserStorage, keysBelow, readEntry, writeEntries } from "../storage.js";
import type { RunRequest } from "./requests.js";

const FORMAT = 3;

/** What the page knows of a run beyond its folder. */
export interface RunEntry extends RunRequest {
  id: string;
  /** As `Date.now` gives it. */
  begun: number;
  outline?: Omit<RunOutline, "recipe">;
  /** What the user should know about its data and settings. */
  notes: string[];
  /** The epochs of the job that is under way. The folder's log is only as new as the last checkpoint. */
  recentEpochs?: EpochLog[];
  /** Absent until it has finished. */
  results?: Results;
}

export interface Results {
  warnings: string[];
  decision?: Decision;
  /** Of one model, on the test part of its own data. */
  heldOut?: Assessment;
  study?: StudyMetrics;
  /** On the entry's `test`: one for each variant of a study. `predictions` is a file in the run's folder. */
  tested?: { variant: string; predictions: string; scores: Evaluation }[];
}

export function newEntry(request: RunRequest, id: string = crypto.randomUUID()): RunEntry {
  return { ...request, id, begun: Date.now(), notes: [] };
}

/** A report takes its title from the folder's last name. */
export function folderOf({ id, name }: RunEntry): string {
  return `runs/${id}/${name.replace(/[\\/]|^\./g, "-")}`;
}

export async function readRun(id: string): Promise<RunEntry> {
  const entry = await readEntry<RunEntry & { format: number }>(`entries/${id}`);
  if (!entry) throw new InputError("This run is gone: another tab has deleted it.");
  if (entry.format === FORMAT)
    return { ...entry, source: withoutRetiredOptions(entry.source), test: withoutRetiredOptions(entry.test) };
  throw new InputError(
    `A run saved in this browser has format ${entry.format}, and this page reads ${FORMAT}. Open it with a newer lumengrad's page.`,
  );
}

export function runIds(): Promise<string[]> {
  return browserStorage.list("entries");
}

export function saveRun(entry: RunEntry, start?: StoredModel): Promise<void> {
  return writeEntries({
    [`entries/${entry.id}`]: { ...entry, format: FORMAT },
    ...(start && { [`starts/${entry.id}`]: start }),
  });
}

export function startOfRun(id: string): Promise<StoredModel | undefined> {
  return readEntry(`starts/${id}`);
}

/** Keeps other tabs from changing or deleting the run meanwhile. */
export function withRun<T>(id: string, work: (entry: RunEntry) => Promise<T>): Promise<T> {
  return browserStorage.withLock(id, async () => work(await readRun(id)));
}

export function deleteRun(id: string): Promise<void> {
  return browserStorage.withLock(id, async () => {
    // The entry goes last, so that a deletion which is cut short can be repeated.
    for (const key of [...(await keysBelow(`runs/${id}`)), `starts/${id}`, `entries/${id}`])
      await browserStorage.remove(key);
  });
}
