// Models from the Hugging Face Hub, in the cache that its Python client keeps:
//   models--OWNER--NAME/refs/main                the commit
//   models--OWNER--NAME/snapshots/COMMIT/FILE    a link to the file's blob
//   models--OWNER--NAME/blobs/HASH               the contents
// The library's downloadFileToCacheDir is not used: it reports no progress, prints to stdout, and files
// each download under the commit that last touched it, where neither Python nor an offline run would look.
import { existsSync } from "node:fs";
import { mkdir, readFile, symlink } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import {
  getHFHubCachePath,
  getRepoFolderName,
  HUB_URL,
  listFiles,
  modelInfo,
  type ListFileEntry,
} from "@huggingface/hub";
import { InputError } from "../errors.js";
import { checkFileSize } from "../models/io/limits.js";
import { companionFiles, CONFIG_FILE } from "../models/io/model.js";
import type { Connection } from "./hub-network.js";
import { renameFile, replaceFile } from "./storage/files.js";

/** Called as a file arrives, with its bytes so far and in all. */
export type DownloadProgress = (file: string, done: number, total: number) => void;

interface Repository {
  name: string;
  cache: string;
  hubUrl: string;
  /** These carry any token. The library is not given it, because it refuses one that is not the Hub's own kind. */
  headers: Record<string, string>;
}

/** The cached folder of `OWNER/NAME`. The network is used only if some of its files are not there yet. */
export async function hubFolder(name: string, onProgress?: DownloadProgress): Promise<string> {
  if (!/^\w[\w.-]*\/\w[\w.-]*$/.test(name)) {
    throw new InputError(
      `hf:${name} is not a model's name. Write hf:OWNER/NAME, as in hf:facebook/dinov2-small.`,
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
  try {
    const cached = await cachedSnapshot(repository);
    if (cached) return cached;
    if (/^(1|on|yes|true)$/i.test(HF_HUB_OFFLINE)) {
      throw new Error(`HF_HUB_OFFLINE is set, and the model is not in ${getHFHubCachePath()}`);
    }
    // The HTTP client's own refusal would print the token.
    if (token && /[^ -~]/.test(token))
      throw new Error("HF_TOKEN holds a line break or a character that no token has. Copy it again");
    // Loaded here, so that commands that download nothing need not wait for an HTTP client.
    const connection = new (await import("./hub-network.js")).Connection();
    return await downloadSnapshot(repository, connection, report).finally(() => connection.close());
  } catch (cause) {
    stopped.signal.throwIfAborted();
    if (cause instanceof InputError) throw cause;
    throw new InputError(
      `Cannot get hf:${name} from ${repository.hubUrl}: ${(cause as Error).message}. To use a folder instead, run ` +
        `"hf download ${name} --local-dir FOLDER" where the model can be had, and pass FOLDER in place of hf:${name}.`,
      { cause },
    );
  }
}

async function cachedSnapshot({ name, cache }: Repository): Promise<string | undefined> {
  const reference = join(cache, "refs", "main");
  if (!existsSync(reference)) return undefined;
  const snapshot = join(cache, "snapshots", (await readFile(reference, "utf8")).trim());
  const has = (file: string): boolean => existsSync(join(snapshot, file));
  return has(CONFIG_FILE) && (await companionsIn(snapshot, name)).every(has) ? snapshot : undefined;
}

async function downloadSnapshot(
  repository: Repository,
  connection: Connection,
  onProgress: DownloadProgress,
): Promise<string> {
  const { download } = await import("./hub-download.js");
  const { name, cache, hubUrl, headers } = repository;
  const { commit, entries } = await connection.retrying(() => listing(repository, connection));
  const snapshot = join(cache, "snapshots", commit);

  const addToSnapshot = async (file: string): Promise<void> => {
    const entry = entries.find(({ path }) => path === file);
    if (!entry) throw new Error(`the repository has no ${file}`);
    if (existsSync(join(snapshot, file))) return;
    const [hash, size] = [checkedHash(entry.lfs?.oid ?? entry.oid), entry.size];
    checkFileSize(`hf:${name}/${file}`, size);
    const blob = join(cache, "blobs", hash);
    const remote = {
      name: file,
      url: `${hubUrl}/${name}/resolve/${commit}/${file}`,
      headers,
      size,
      hash,
    };
    if (!existsSync(blob)) await download(connection, remote, blob, (done) => onProgress(file, done, size));
    await link(join(snapshot, file), blob);
  };
  await addToSnapshot(CONFIG_FILE);
  for (const file of await companionsIn(snapshot, name)) await addToSnapshot(file);
  await mkdir(join(cache, "refs"), { recursive: true });
  await replaceFile(join(cache, "refs", "main"), commit);
  return snapshot;
}

async function listing(
  { name, hubUrl, headers }: Repository,
  connection: Connection,
): Promise<{ commit: string; entries: ListFileEntry[] }> {
  const fetch: Connection["fetch"] = (url, init) =>
    connection.fetch(url, { ...init, headers: { ...init?.headers, ...headers } });
  const server = { hubUrl, fetch };
  const { sha } = await modelInfo({ name, revision: "main", additionalFields: ["sha"], ...server });
  const commit = checkedHash(sha);
  const entries: ListFileEntry[] = [];
  for await (const entry of listFiles({ repo: name, revision: commit, ...server })) entries.push(entry);
  return { commit, entries };
}

async function companionsIn(snapshot: string, name: string): Promise<string[]> {
  return companionFiles(await readFile(join(snapshot, CONFIG_FILE)), `hf:${name}`);
}

async function link(path: string, blob: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await symlink(relative(dirname(path), blob), path).catch(async () => {
    // Windows may forbid links. The cache's layout then has the file itself in the snapshot.
    if (!existsSync(path)) await renameFile(blob, path);
  });
}

/** Hashes become file names, so nothing else may pass for one. */
function checkedHash(hash: string | undefined): string {
  if (hash && /^[0-9a-f]{40,64}$/.test(hash)) return hash;
  throw new Error(`the server sent "${hash}" in place of a hash`);
}
