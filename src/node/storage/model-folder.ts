import { existsSync, statSync } from "node:fs";
import { open, readdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { InputError } from "../../errors.js";
import { splitSettings } from "../../models/io/bare/settings.js";
import { readFromFolder, type ModelFolder } from "../../models/io/folder.js";
import { WEIGHTS_ENDING } from "../../models/io/listing.js";
import { CONFIG_FILE } from "../../models/io/model.js";
import type { OpenFile } from "../../models/io/open-file.js";
import type { StoredModel } from "../../models/stored.js";
import { someOf } from "../../phrases.js";
import type { DownloadProgress } from "../hub.js";

const HUB_PREFIX = "hf:";
const CHOICES = "a model's folder, a run's folder, a file of weights or hf:OWNER/NAME";

/** Reads a model folder, a run's folder (which holds one), a file of weights, or `hf:OWNER/NAME[/FILE]`. */
export async function readModel(
  reference: string,
  options: { onProgress?: DownloadProgress } = {},
): Promise<StoredModel> {
  const { path, settings } = existsSync(reference) ? { path: reference } : splitSettings(reference);
  if (path.startsWith(HUB_PREFIX)) {
    const { hubWeights } = await import("../hub.js");
    const { cached, name } = await hubWeights(path.slice(HUB_PREFIX.length), { ...options, settings });
    const folderName = name.slice(0, name.lastIndexOf("/"));
    const folder = folderAt(dirname(cached), folderName, (file) => `${folderName}/${file}`);
    return readFromFolder(folder, { file: basename(cached), settings });
  }
  if (!existsSync(path)) throw new InputError(`The model ${path} does not exist. Pass ${CHOICES}.`);
  if (!statSync(path).isDirectory()) {
    const file = basename(path) === CONFIG_FILE ? undefined : basename(path);
    return readFromFolder(folderAt(dirname(path)), { file, settings });
  }
  const folder = [join(path), join(path, "model")].find((each) => existsSync(join(each, CONFIG_FILE)));
  if (folder) return readFromFolder(folderAt(folder), { settings });

  // Weights are not taken unasked: a model that was only partly copied would lose all that its config.json says.
  const names = await readdir(path).catch(() => []);
  const weights = names.filter((name) => WEIGHTS_ENDING.test(name) && name !== "checkpoint.safetensors");
  const advice =
    weights.length > 0
      ? `the file itself: ${someOf(weights.map((name) => join(path, name)))}`
      : `${CHOICES}.`;
  throw new InputError(`The model ${path} is not a folder with a ${CONFIG_FILE}. Pass ${advice}`);
}

function folderAt(
  path: string,
  name: string = path,
  nameOf: (file: string) => string = (file) => join(path, file),
): ModelFolder {
  return {
    name,
    has: (file) => existsSync(join(path, file)),
    open: (file) => openOnDisk(join(path, file), nameOf(file)),
  };
}

async function openOnDisk(path: string, name: string): Promise<OpenFile> {
  const unreadable = (cause: Error): Promise<never> =>
    Promise.reject(new InputError(`${name} cannot be read: ${cause.message}`, { cause }));
  const { size } = await stat(path).catch(unreadable);
  return { name, size, read: (start, end) => readRange(path, start, end).catch(unreadable) };
}

async function readRange(path: string, start: number, end: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(end - start);
  const file = await open(path);
  try {
    for (let at = 0; at < bytes.length;) {
      const { bytesRead } = await file.read(bytes, at, bytes.length - at, start + at);
      if (bytesRead === 0) throw new Error("it became shorter while it was read");
      at += bytesRead;
    }
  } finally {
    await file.close();
  }
  return bytes;
}
