// Where a job's results go in a browser: IndexedDB, with a blob for each path. No image is ever stored.
import { createStore, del, get, keys, setMany, type UseStore } from "idb-keyval";
import { distinct } from "../../src/collections.js";
import { InputError } from "../../src/errors.js";
import type { Storage } from "../../src/workflows/platform.js";
import { type PickedFile, readPicked } from "./picked-files.js";

let database: UseStore | undefined;
/** What the browser refused to store lasts at least as long as the page. */
const unstored = new Map<string, unknown>();
/** A report holds images, so its folder is only ever in memory. */
const TEMPORARY = "temporary/";
const temporary = new Map<string, Blob>();

function store(): UseStore {
  return (database ??= createStore("lumengrad", "run"));
}

export async function readEntry<Value>(key: string): Promise<Value | undefined> {
  // With storage turned off there is nothing to read, and `isLasting` is what says so.
  return unstored.has(key) ? (unstored.get(key) as Value) : get<Value>(key, store()).catch(() => undefined);
}

/** All or nothing. */
export async function writeEntries(entries: Record<string, unknown>): Promise<void> {
  for (const [key, value] of Object.entries(entries)) unstored.set(key, value);
  await setMany([...unstored], store()).then(
    () => unstored.clear(),
    () => {},
  );
}

async function allKeys(): Promise<string[]> {
  return distinct([...unstored.keys(), ...(await keys<string>(store()).catch(() => []))]);
}

export async function keysBelow(folder: string): Promise<string[]> {
  return (await allKeys()).filter((key) => key.startsWith(`${folder}/`));
}

/** The files below a folder, by their paths within it. */
export async function filesBelow(folder: string): Promise<PickedFile[]> {
  const files: PickedFile[] = [];
  for (const key of await keysBelow(folder))
    files.push({ path: key.slice(folder.length + 1), blob: (await readEntry<Blob>(key))! });
  return files;
}

/** Gives what `write` puts in a new folder, and keeps none of it. */
export async function collectFiles(write: (folder: string) => Promise<unknown>): Promise<PickedFile[]> {
  const folder = await browserStorage.temporaryFolder();
  try {
    await write(folder);
    return Array.from(temporary, ([key, blob]) => ({ path: key.slice(folder.length + 1), blob }));
  } finally {
    temporary.clear();
  }
}

/** Whether all that was written will outlast a reload. */
export function isLasting(): boolean {
  return unstored.size === 0;
}

export const browserStorage: Storage = {
  exists: async (path) => (await allKeys()).some((key) => `${key}/`.startsWith(`${path}/`)),
  list: async (folder) =>
    distinct((await keysBelow(folder)).map((key) => key.slice(folder.length + 1).split("/")[0])),
  async read(path) {
    const blob = await readEntry<Blob>(path);
    if (blob) return readPicked({ path, blob });
    throw new InputError(`${path} is no longer in this browser's storage.`);
  },
  async write(path, content) {
    const blob = new Blob([content as BlobPart]);
    if (path.startsWith(TEMPORARY)) temporary.set(path, blob);
    else await writeEntries({ [path]: blob });
  },
  async remove(path) {
    unstored.delete(path);
    await del(path, store()).catch(() => {});
  },
  withLock: (folder, work) =>
    navigator.locks.request(`lumengrad ${folder}`, { ifAvailable: true }, (lock) => {
      // A browser's lock cannot be lost.
      if (lock) return work(new AbortController().signal);
      throw new InputError("Another tab of this page is working on this run. Stop it there first.");
    }),
  temporaryFolder: () => Promise.resolve(TEMPORARY + crypto.randomUUID()),
};
