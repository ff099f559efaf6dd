import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../errors.js";
import { checkFileSize } from "../../models/io/limits.js";
import { CONFIG_FILE, decodeModel } from "../../models/io/model.js";
import type { StoredModel } from "../../models/stored.js";
import type { DownloadProgress } from "../hub.js";

const HUB_PREFIX = "hf:";

/** Reads a model folder, a run's folder (which holds one), or `hf:OWNER/NAME`. */
export async function readModel(
  reference: string,
  options: { onProgress?: DownloadProgress } = {},
): Promise<StoredModel> {
  if (reference.startsWith(HUB_PREFIX)) {
    const { hubFolder } = await import("../hub.js");
    const folder = await hubFolder(reference.slice(HUB_PREFIX.length), options.onProgress);
    return decodeModel((file) => readModelFile(folder, file), reference);
  }
  const folder = [join(reference), join(reference, "model")].find((path) =>
    existsSync(join(path, CONFIG_FILE)),
  );
  if (!folder) {
    const cause = existsSync(reference) ? `is not a folder with a ${CONFIG_FILE}` : "does not exist";
    throw new InputError(
      `The model ${reference} ${cause}. Pass a model's folder, a run's folder or hf:OWNER/NAME.`,
    );
  }
  return decodeModel((file) => readModelFile(folder, file), folder);
}

async function readModelFile(folder: string, file: string): Promise<Uint8Array> {
  const path = join(folder, file);
  if (!existsSync(path)) {
    throw new InputError(
      `${folder} has no ${file}. Copy it from where the model came from; weights must be one safetensors file.`,
    );
  }
  checkFileSize(path, (await stat(path)).size);
  return readFile(path).catch((cause: Error) => {
    throw new InputError(`${path} cannot be read: ${cause.message}`, { cause });
  });
}
