import { unzipSync } from "fflate";
import { splitPath } from "../../src/data/sources/files.js";
import { someOf } from "../../src/phrases.js";
import { InputError } from "../../src/errors.js";
import { splitSettings } from "../../src/models/io/bare/settings.js";
import { readFromFolder, type ModelFolder } from "../../src/models/io/folder.js";
import { WEIGHTS_ENDING } from "../../src/models/io/listing.js";
import { CONFIG_FILE } from "../../src/models/io/model.js";
import type { OpenFile } from "../../src/models/io/open-file.js";
import type { StoredModel } from "../../src/models/stored.js";
import { type PickedFile, readPicked } from "./picked-files.js";

/** Reads the one model among these files: a model's folder, a run's, its loose files, a zip of it, or a file of weights. */
export async function readModel(picked: PickedFile[]): Promise<StoredModel> {
  const { path: only, settings } = splitSettings(picked.length === 1 ? picked[0].path : "");
  if (WEIGHTS_ENDING.test(only)) {
    const [folder, file] = splitPath(only);
    // A page cannot see the config.json that may lie beside this file, and would lose the classes and preprocessing.
    if (file === "model.safetensors")
      throw new InputError(
        `${only} has no ${CONFIG_FILE} with it. Choose them together, or rename the file if it came with none.`,
      );
    return readFromFolder(folderAt(folder, [{ ...picked[0], path: only }]), { file, settings });
  }
  const files = /\.zip$/i.test(only) ? await unzipped(picked[0]) : picked;
  const folders = files.flatMap(({ path }) => {
    const [folder, name] = splitPath(path);
    return name === CONFIG_FILE ? [folder] : [];
  });
  if (folders.length === 0) {
    throw new InputError(
      `There is no ${CONFIG_FILE} in what was chosen. Choose a model's folder, a run's, or one file of weights.`,
    );
  }
  if (folders.length > 1)
    throw new InputError(`There are ${folders.length} models here: ${someOf(folders)}. Choose one's folder.`);
  return readFromFolder(folderAt(folders[0], files));
}

function folderAt(folder: string, files: PickedFile[]): ModelFolder {
  const find = (name: string): PickedFile | undefined => files.find(({ path }) => path === folder + name);
  return {
    name: folder.slice(0, -1) || "model",
    has: (name) => find(name) !== undefined,
    open: (name) => Promise.resolve(opened(find(name)!)),
  };
}

function opened({ path, blob }: PickedFile): OpenFile {
  return {
    name: path,
    size: blob.size,
    read: (start, end) => readPicked({ path, blob: blob.slice(start, end) }),
  };
}

async function unzipped(zip: PickedFile): Promise<PickedFile[]> {
  const bytes = await readPicked(zip);
  try {
    const entries = unzipSync(bytes, { filter: ({ name }) => /\.(json|safetensors|bin)$/.test(name) });
    return Object.entries(entries).map(([path, content]) => ({ path, blob: new Blob([content]) }));
  } catch (cause) {
    throw new InputError(`${zip.path} is not a whole zip file. Download it again.`, { cause });
  }
}
