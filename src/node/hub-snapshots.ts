// A repository's files at one commit, in the cache that the Hub's Python client keeps:
//   models--OWNER--NAME/refs/main                the commit
//   models--OWNER--NAME/snapshots/COMMIT/FILE    a link to the file's blob
//   models--OWNER--NAME/blobs/HASH               the contents
//   models--OWNER--NAME/.no_exist/COMMIT/FILE    empty: the repository has no such file
// The library's downloadFileToCacheDir is not used: it reports no progress, prints to stdout, and files
// each download under the commit that last touched it, where neither Python nor an offline run would look.
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, symlink } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { listFiles, modelInfo, type ListFileEntry } from "@huggingface/hub";
import { surveyBareModel } from "../models/io/bare/model.js";
import type { Settings } from "../models/io/bare/settings.js";
import { checkFileSize } from "../models/io/limits.js";
import { WEIGHTS_ENDING } from "../models/io/listing.js";
import { someOf } from "../phrases.js";
import type { Connection } from "./hub-network.js";
import { renameFile, replaceFile } from "./storage/files.js";

/** Called as a file arrives, with its bytes so far and in all. */
export type DownloadProgress = (file: string, done: number, total: number) => void;

export interface Repository {
  name: string;
  cache: string;
  hubUrl: string;
  /** These carry any token. The library is not given it, because it refuses one that is not the Hub's own kind. */
  headers: Record<string, string>;
}

export interface Snapshot {
  folder: string;
  files: string[];
  /** Whether the repository may have more files than those. */
  isPartial: boolean;
  /** Makes sure that a file is in the folder. `settings` come with a bare file of weights. */
  add(file: string, settings?: Settings): Promise<void>;
  /** For a file that `files` lacks: makes sure that the repository does, and that the cache knows it. */
  confirmAbsent(file: string): Promise<void>;
  /** Makes this the snapshot that later commands use. */
  keep(): Promise<void>;
}

/** Only the Hub can give what was asked for. */
export class NotCached extends Error {}

/** A repository's paths become paths in the cache, so none may lead out of it. */
export function isPlainPath(path: string): boolean {
  return path.split("/").every((part) => /^[^\\:\p{Cc}]+$/u.test(part) && !/^\.+$/.test(part));
}

export async function cachedSnapshot({ cache }: Repository): Promise<Snapshot> {
  const demand = (path: string): Promise<void> =>
    existsSync(path) ? Promise.resolve() : Promise.reject(new NotCached());
  const reference = join(cache, "refs", "main");
  await demand(reference);
  const commit = (await readFile(reference, "utf8")).trim();
  const folder = join(cache, "snapshots", commit);
  await demand(folder);
  return {
    folder,
    files: (await readdir(folder, { recursive: true })).map((path) => path.replaceAll(sep, "/")),
    isPartial: true,
    add: (file) => demand(join(folder, file)),
    confirmAbsent: (file) => demand(join(cache, ".no_exist", commit, file)),
    keep: () => Promise.resolve(),
  };
}

export async function remoteSnapshot(
  repository: Repository,
  connection: Connection,
  onProgress: DownloadProgress,
): Promise<Snapshot> {
  const { download, openRemote } = await import("./hub-download.js");
  const { name, cache, hubUrl, headers } = repository;
  const { commit, entries } = await connection.retrying(() => listing(repository, connection));
  const folder = join(cache, "snapshots", commit);
  const files = entries.map(({ path }) => path);

  const add = async (file: string, settings?: Settings): Promise<void> => {
    const entry = entries.find(({ path }) => path === file);
    if (!entry) {
      const weights = files.filter((each) => WEIGHTS_ENDING.test(each)).map((each) => `hf:${name}/${each}`);
      const offer = weights.length > 0 ? `. Its weights are ${someOf(weights)}` : "";
      throw new Error(`the repository has no ${file}${offer}`);
    }
    if (existsSync(join(folder, file))) return;
    const [hash, size, title] = [checkedHash(entry.lfs?.oid ?? entry.oid), entry.size, `hf:${name}/${file}`];
    const url = `${hubUrl}/${name}/resolve/${commit}/${file.split("/").map(encodeURIComponent).join("/")}`;
    const [blob, remote] = [join(cache, "blobs", hash), { name: file, url, headers, size, hash }];
    if (!existsSync(blob)) {
      // A checkpoint may be far larger than its network, so it is judged by its list of tensors, where that can be had.
      const opened = settings && (await openRemote(connection, remote, title));
      if (opened) await surveyBareModel(opened, settings);
      else checkFileSize(title, size);
      await download(connection, remote, blob, (done) => onProgress(file, done, size));
    }
    await link(join(folder, file), blob);
  };
  return {
    folder,
    files,
    isPartial: false,
    add,
    confirmAbsent: (file) => write(join(cache, ".no_exist", commit, file), ""),
    keep: () => write(join(cache, "refs", "main"), commit),
  };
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
  for await (const entry of listFiles({ repo: name, revision: commit, recursive: true, ...server }))
    if (entry.type === "file" && isPlainPath(entry.path)) entries.push(entry);
  return { commit, entries };
}

async function write(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await replaceFile(path, text);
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
