// The one run that this browser keeps, in IndexedDB. No image is ever stored.
import { clear, createStore, get, setMany, type UseStore } from "idb-keyval";
import { InputError } from "../../src/errors.js";
import type { StoredModel } from "../../src/models/stored.js";
import {
  type Checkpoint,
  decodeCheckpoint,
  encodeCheckpoint,
  type EpochLog,
} from "../../src/train/checkpoint.js";
import type { Recipe } from "../../src/train/recipe.js";
import type { RunStore } from "../../src/train/run.js";
import { filesOf } from "./model-files.js";
import { type PickedFile, readPicked } from "./picked-files.js";

const FORMAT = 1;

export interface RunRecord {
  recipe: Recipe;
  /** The folder or manifest. The synthetic pairs have none. */
  path?: string;
  fingerprint: string;
  /** What it trains on, and what the user should know about that. */
  summary: string;
  notes: string[];
}

export interface SavedRun extends RunRecord {
  log: EpochLog[];
}

interface Entries {
  record: RunRecord & { format: number };
  start?: StoredModel;
  log: EpochLog[];
  checkpoint: Blob;
  model: PickedFile[];
}

let database: UseStore | undefined;
/** What the browser refused to store lasts at least as long as the page. */
let unstored: Partial<Entries> = {};

function store(): UseStore {
  return (database ??= createStore("lumengrad", "run"));
}

async function read<Key extends keyof Entries>(key: Key): Promise<Entries[Key] | undefined> {
  // With storage turned off there is nothing to read, and `write` is what says so.
  return key in unstored ? unstored[key] : get<Entries[Key]>(key, store()).catch(() => undefined);
}

/** All or nothing. Says whether the entries will outlast a reload. */
async function write(entries: Partial<Entries>): Promise<boolean> {
  unstored = { ...unstored, ...entries };
  try {
    await setMany(Object.entries(unstored), store());
    unstored = {};
    return true;
  } catch {
    return false;
  }
}

export async function readSavedRun(): Promise<SavedRun | undefined> {
  const record = await read("record");
  if (record && record.format !== FORMAT) {
    throw new InputError(
      `The run saved in this browser has format ${record.format}, and this page reads ${FORMAT}. Resume it with a newer lumengrad, or clear this site's data in the browser's settings.`,
    );
  }
  return record && { ...record, log: (await read("log")) ?? [] };
}

export function startingPoint(): Promise<StoredModel | undefined> {
  return read("start");
}

/** The files of the best epoch's model. */
export async function trainedModel(): Promise<PickedFile[]> {
  const files = await read("model");
  if (!files) throw new InputError("No model is saved here. It is saved when the first epoch ends.");
  return files;
}

/** Two tabs would overwrite each other's checkpoints. */
export function withRunLock<T>(work: () => Promise<T>): Promise<T> {
  return navigator.locks.request("lumengrad run", { ifAvailable: true }, (lock) => {
    if (lock) return work();
    throw new InputError("Another tab of this page is training. Stop it there first.");
  });
}

export function discardRun(): Promise<void> {
  return withRunLock(async () => {
    await clear(store()).catch(() => {});
    unstored = {};
  });
}

export async function replaceRun(record: RunRecord, start: StoredModel | undefined): Promise<void> {
  const emptied = { log: undefined, checkpoint: undefined, model: undefined };
  await write({ ...emptied, record: { ...record, format: FORMAT }, start });
}

/** Says whether it will outlast a reload. */
export function saveCheckpoint(checkpoint: Checkpoint): Promise<boolean> {
  return write({ checkpoint: new Blob([encodeCheckpoint(checkpoint) as BufferSource]), log: checkpoint.log });
}

export const runStore: Omit<RunStore, "saveCheckpoint"> = {
  async loadCheckpoint() {
    const [path, blob] = ["The saved run", await read("checkpoint")];
    return blob && decodeCheckpoint(await readPicked({ path, blob }), path);
  },
  async saveModel(model) {
    await write({ model: filesOf(model) });
  },
};
