// A model among the files of one folder, wherever that is: described by a config.json, or a bare file of weights.
import { InputError } from "../../errors.js";
import type { StoredModel } from "../stored.js";
import { decodeBareModel } from "./bare/model.js";
import { formatSettings, type Settings } from "./bare/settings.js";
import { checkFileSize } from "./limits.js";
import { CONFIG_FILE, decodeModel, describesModel, WEIGHTS_FILES } from "./model.js";
import type { OpenFile } from "./open-file.js";

export interface ModelFolder {
  /** What messages call it. */
  name: string;
  has(file: string): boolean;
  open(file: string): Promise<OpenFile>;
}

/**
 * Reads the folder's model, or the one in `file`. Weights that a config.json describes are always read with it,
 * since it knows better than any convention.
 */
export async function readFromFolder(
  folder: ModelFolder,
  { file, settings = {} }: { file?: string; settings?: Settings } = {},
): Promise<StoredModel> {
  const read = async (name: string): Promise<Uint8Array> => {
    if (!folder.has(name))
      throw new InputError(`${folder.name} has no ${name}. Copy it from where the model came from.`);
    const opened = await folder.open(name);
    checkFileSize(opened.name, opened.size);
    return opened.read(0, opened.size);
  };
  if (file) {
    const mayBeDescribed = WEIGHTS_FILES.includes(file) && folder.has(CONFIG_FILE);
    if (!mayBeDescribed || !describesModel(await read(CONFIG_FILE), folder.name))
      return decodeBareModel(await folder.open(file), settings);
  }
  refuseSettings(settings, folder.name);
  return decodeModel(read, folder.name, file ?? WEIGHTS_FILES.find((name) => folder.has(name)));
}

export function refuseSettings(settings: Settings, folder: string): void {
  if (Object.keys(settings).length === 0) return;
  throw new InputError(
    `${folder} has a ${CONFIG_FILE} that describes its model, so leave ${formatSettings(settings)} out.`,
  );
}
