// Models from the Hugging Face Hub, in the cache that its Python client keeps:
//   models--OWNER--NAME/refs/main                the commit
//   models--OWNER--NAME/snapshots/COMMIT/FILE    a link to the file's blob
//   models--OWNER--NAME/blobs/HASH               the contents
// The library's downloadFileToCacheDir is not used: it reports no progress, prints to stdout, and files
// each download under the commit that last touched it, where neither Python nor an offline run would look.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, symlink } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import {
  downloadFile,
  getHFHubCachePath,
  getRepoFolderName,
  HUB_URL,
  HubApiError,
  listFiles,
  modelInfo,
  type ListFileEntry,
} from "@huggingface/hub";
import { InputError } from "../errors.js";
import { companionFiles, CONFIG_FILE } from "../models/io/model.js";
import { replaceFile } from "./storage/files.js";

/** Called as a file arrives, with its bytes so far and in all. */
export type DownloadProgress = (file: string, done: number, total: number) => void;

interface Repository {
  name: string;
  cache: string;
  server: { hubUrl: string; accessToken?: string };
}

/** The cached folder of `OWNER/NAME`. The network is used only if some of its files are not there yet. */
export async function hubFolder(name: string, onProgress?: DownloadProgress): Promise<string> {
  if (!/^\w[\w.-]*\/\w[\w.-]*$/.test(name)) {
    throw new InputError(
      `hf:${name} is not a model's name. Write hf:OWNER/NAME, as in hf:facebook/dinov2-small.`,
    );
  }
  const { HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE = "" } = process.env;
  const repository = {
    name,
    cache: join(getHFHubCachePath(), getRepoFolderName({ name, type: "model" })),
    server: { hubUrl: (HF_ENDPOINT || HUB_URL).replace(/\/$/, ""), accessToken: HF_TOKEN },
  };
  try {
    const cached = await cachedSnapshot(repository);
    if (cached) return cached;
    if (/^(1|on|yes|true)$/i.test(HF_HUB_OFFLINE)) {
      throw new Error(`HF_HUB_OFFLINE is set, and the model is not in ${getHFHubCachePath()}`);
    }
    return await downloadSnapshot(repository, onProgress);
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    throw new InputError(
      `Cannot get hf:${name} from ${repository.server.hubUrl}: ${explain(cause)}. To use a folder instead, run ` +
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

async function downloadSnapshot(repository: Repository, onProgress?: DownloadProgress): Promise<string> {
  const { name, cache, server } = repository;
  const { sha } = await modelInfo({ name, revision: "main", additionalFields: ["sha"], ...server });
  const commit = checkedHash(sha);
  const snapshot = join(cache, "snapshots", commit);
  const entries = new Map<string, ListFileEntry>();
  for await (const entry of listFiles({ repo: name, revision: commit, ...server }))
    entries.set(entry.path, entry);

  const addToSnapshot = async (file: string): Promise<void> => {
    const entry = entries.get(file);
    if (!entry) throw new Error(`the repository has no ${file}`);
    if (existsSync(join(snapshot, file))) return;
    const blob = join(cache, "blobs", checkedHash(entry.lfs?.oid ?? entry.oid));
    if (!existsSync(blob)) await store(blob, await download(repository, commit, entry, onProgress));
    await link(join(snapshot, file), blob);
  };
  await addToSnapshot(CONFIG_FILE);
  for (const file of await companionsIn(snapshot, name)) await addToSnapshot(file);
  await store(join(cache, "refs", "main"), commit);
  return snapshot;
}

async function download(
  { name, server }: Repository,
  commit: string,
  { path, size, oid, lfs }: ListFileEntry,
  onProgress?: DownloadProgress,
): Promise<Buffer> {
  const expectedHash = checkedHash(lfs?.oid ?? oid);
  // The listing has all that the library would ask the server for, and not every mirror sends an ETag.
  const downloadInfo = {
    size,
    etag: expectedHash,
    url: `${server.hubUrl}/${name}/resolve/${commit}/${path}`,
  };
  const remote = await downloadFile({ repo: name, path, downloadInfo, ...server });

  const hash = lfs ? createHash("sha256") : createHash("sha1").update(`blob ${size}\0`);
  const chunks: Uint8Array[] = [];
  let done = 0;
  onProgress?.(path, done, size);
  for await (const chunk of remote!.stream()) {
    hash.update(chunk);
    chunks.push(chunk);
    done += chunk.length;
    onProgress?.(path, done, size);
  }
  if (hash.digest("hex") !== expectedHash)
    throw new Error(`${path} arrived damaged or incomplete; try again`);
  return Buffer.concat(chunks);
}

async function companionsIn(snapshot: string, name: string): Promise<string[]> {
  return companionFiles(await readFile(join(snapshot, CONFIG_FILE)), `hf:${name}`);
}

async function store(path: string, contents: Buffer | string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await replaceFile(path, contents);
}

async function link(path: string, blob: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await symlink(relative(dirname(path), blob), path).catch(async () => {
    // Windows may forbid links. The cache's layout then has the file itself in the snapshot.
    if (!existsSync(path)) await rename(blob, path);
  });
}

/** Hashes become file names, so nothing else may pass for one. */
function checkedHash(hash: string | undefined): string {
  if (hash && /^[0-9a-f]{40,64}$/.test(hash)) return hash;
  throw new Error(`the server sent "${hash}" in place of a hash`);
}

function explain(error: unknown): string {
  if (error instanceof HubApiError && [401, 403, 404].includes(error.statusCode)) {
    return `the server answered ${error.statusCode}. Check the name; a private or gated model needs HF_TOKEN`;
  }
  if (!(error instanceof Error)) return String(error);
  // Only a connection that failed or broke off carries a cause.
  return error.cause instanceof Error
    ? `the connection failed (${error.cause.message || error.message})`
    : error.message;
}
