// Models from the Hugging Face Hub: which of a repository's files make up the one that a reference names.
import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { getHFHubCachePath, getRepoFolderName, HUB_URL } from "@huggingface/hub";
import { InputError } from "../errors.js";
import type { Settings } from "../models/io/bare/settings.js";
import { refuseSettings } from "../models/io/folder.js";
import { WEIGHTS_ENDING } from "../models/io/listing.js";
import { companionFiles, CONFIG_FILE, describesModel, WEIGHTS_FILES } from "../models/io/model.js";
import { someOf } from "../phrases.js";
import {
  cachedSnapshot,
  isPlainPath,
  NotCached,
  remoteSnapshot,
  type DownloadProgress,
  type Repository,
  type Snapshot,
} from "./hub-snapshots.js";

export type { DownloadProgress };

/** No file has this name. The cache records it as absent for a repository with one file of weights. */
const OTHER_WEIGHTS = "other-weights";

/** A file of weights, with any files that describe it beside it. */
export interface HubWeights {
  /** `hf:OWNER/NAME/FILE` */
  name: string;
  /** Its path in the cache. */
  cached: string;
}

/** For `OWNER/NAME` or `OWNER/NAME/FILE`. The network is used only if some of the files are not cached yet. */
export async function hubWeights(
  reference: string,
  { onProgress, settings = {} }: { onProgress?: DownloadProgress; settings?: Settings } = {},
): Promise<HubWeights> {
  const [, name, file] = /^(\w[\w.-]*\/\w[\w.-]*)(?:\/(.*))?$/s.exec(reference) ?? [];
  if (!name || (file !== undefined && !isPlainPath(file))) {
    throw new InputError(
      `hf:${reference} is not a model's name. Write hf:OWNER/NAME, as in hf:facebook/dinov2-small, or hf:OWNER/NAME/FILE.`,
    );
  }
  const { HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE = "" } = process.env;
  const token = HF_TOKEN?.trim();
  const repository: Repository = {
    name,
    cache: join(getHFHubCachePath(), getRepoFolderName({ name, type: "model" })),
    hubUrl: (HF_ENDPOINT || HUB_URL).replace(/\/$/, ""),
    headers: token ? { authorization: `Bearer ${token}` } : {},
  };
  // A job stops by throwing from its callback, and that reason must come out as it is.
  const stopped = new AbortController();
  const report: DownloadProgress = (...progress) => {
    try {
      onProgress?.(...progress);
    } catch (reason) {
      stopped.abort(reason);
      throw reason;
    }
  };
  const gather = async (snapshot: Snapshot): Promise<HubWeights> => {
    const weights = await addModel(snapshot, { name, file, settings });
    await snapshot.keep();
    return { name: `hf:${name}/${weights}`, cached: join(snapshot.folder, weights) };
  };
  try {
    try {
      return await gather(await cachedSnapshot(repository));
    } catch (error) {
      if (!(error instanceof NotCached)) throw error;
    }
    if (/^(1|on|yes|true)$/i.test(HF_HUB_OFFLINE)) {
      throw new Error(`HF_HUB_OFFLINE is set, and the model is not in ${getHFHubCachePath()}`);
    }
    // The HTTP client's own refusal would print the token.
    if (token && /[^ -~]/.test(token))
      throw new Error("HF_TOKEN holds a line break or a character that no token has. Copy it again");
    // Loaded here, so that commands that download nothing need not wait for an HTTP client.
    const connection = new (await import("./hub-network.js")).Connection();
    return await remoteSnapshot(repository, connection, report)
      .then(gather)
      .finally(() => connection.close());
  } catch (cause) {
    stopped.signal.throwIfAborted();
    if (cause instanceof InputError) throw cause;
    throw new InputError(
      `Cannot get hf:${reference} from ${repository.hubUrl}: ${(cause as Error).message}. To use a folder instead, run ` +
        `"hf download ${name} --local-dir FOLDER" where the model can be had, and pass FOLDER in place of hf:${name}.`,
      { cause },
    );
  }
}

/** Adds the model's files to the snapshot, and gives the name of its weights. */
async function addModel(
  snapshot: Snapshot,
  { name, file, settings }: { name: string; file?: string; settings: Settings },
): Promise<string> {
  const beside = (other: string): string => posix.join(posix.dirname(file ?? "."), other);
  const [config, source] = [beside(CONFIG_FILE), `hf:${posix.join(name, beside("."))}`];
  const mayBeDescribed = !file || WEIGHTS_FILES.includes(posix.basename(file));
  if (mayBeDescribed && snapshot.files.includes(config)) {
    await snapshot.add(config);
    const bytes = await readFile(join(snapshot.folder, config));
    if (describesModel(bytes, source)) {
      refuseSettings(settings, source);
      const weights = file ?? WEIGHTS_FILES.find((each) => snapshot.files.includes(each)) ?? WEIGHTS_FILES[0];
      for (const each of [...companionFiles(bytes, source).map(beside), weights]) await snapshot.add(each);
      return weights;
    }
  } else if (mayBeDescribed) await snapshot.confirmAbsent(config);

  const weights = file ?? (await onlyWeights(snapshot, name));
  await snapshot.add(weights, settings);
  return weights;
}

async function onlyWeights(snapshot: Snapshot, name: string): Promise<string> {
  const found = snapshot.files.filter((file) => WEIGHTS_ENDING.test(file));
  if (found.length === 1) {
    await snapshot.confirmAbsent(OTHER_WEIGHTS);
    return found[0];
  }
  if (snapshot.isPartial) throw new NotCached();
  const advice =
    found.length === 0
      ? "and no file of weights. Its page says where they are."
      : `and several files of weights. Name one: ${someOf(found.map((file) => `hf:${name}/${file}`))}`;
  throw new InputError(`hf:${name} has no ${CONFIG_FILE} of timm's or Transformers', ${advice}`);
}
