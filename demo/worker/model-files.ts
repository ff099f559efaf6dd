import { unzipSync } from "fflate";
import { splitPath } from "../../src/data/sources/files.js";
import { someOf } from "../../src/phrases.js";
import { InputError } from "../../src/errors.js";
import { CONFIG_FILE, decodeModel } from "../../src/models/io/model.js";
import type { StoredModel } from "../../src/models/stored.js";
import { type PickedFile, readPicked } from "./picked-files.js";

/** Reads the one model among these files: a model's folder, a run's, its loose files, or a zip of it. */
export async function readModel(picked: PickedFile[]): Promise<StoredModel> {
  const files = picked.length === 1 && /\.zip$/i.test(picked[0].path) ? await unzipped(picked[0]) : picked;
  const folders = files.flatMap(({ path }) => {
    const [folder, name] = splitPath(path);
    return name === CONFIG_FILE ? [folder] : [];
  });
  if (folders.length === 0) {
    throw new InputError(
      `There is no ${CONFIG_FILE} in what was chosen. Choose a model's folder, or a run's, as lumengrad train writes them.`,
    );
  }
  if (folders.length > 1)
    throw new InputError(`There are ${folders.length} models here: ${someOf(folders)}. Choose one's folder.`);

  const [folder] = folders;
  const source = folder.slice(0, -1) || "model";
  const read = async (name: string): Promise<Uint8Array> => {
    const file = files.find(({ path }) => path === folder + name);
    if (file) return readPicked(file);
    throw new InputError(`${source} has no ${name}. Choose it together with ${CONFIG_FILE}.`);
  };
  return decodeModel(read, source);
}

async function unzipped(zip: PickedFile): Promise<PickedFile[]> {
  const bytes = await readPicked(zip);
  try {
    const entries = unzipSync(bytes, { filter: ({ name }) => /\.(json|safetensors)$/.test(name) });
    return Object.entries(entries).map(([path, content]) => ({ path, blob: new Blob([content]) }));
  } catch (cause) {
    throw new InputError(`${zip.path} is not a whole zip file. Download it again.`, { cause });
  }
}
