// One file from the Hub, resumed from wherever an earlier attempt or an earlier command left it.
import { createHash } from "node:crypto";
import { constants, mkdir, open, rm, type FileHandle } from "node:fs/promises";
import { dirname } from "node:path";
import type { OpenFile } from "../models/io/open-file.js";
import { PassingFailure, type Connection } from "./hub-network.js";
import { replaceFile, writeFailure } from "./storage/files.js";

const PIECE_BYTES = 4 * 2 ** 20;

export interface RemoteFile {
  name: string;
  url: string;
  headers: Record<string, string>;
  size: number;
  /** SHA-256 for a large file, and otherwise Git's. */
  hash: string;
}

/** Puts the file at `path` once it is whole and its hash is right. */
export async function download(
  connection: Connection,
  file: RemoteFile,
  path: string,
  onProgress: (done: number) => void,
): Promise<void> {
  const partialPath = `${path}.partial`;
  const unwritable = (error: Error): Promise<never> => Promise.reject(writeFailure(path, error));
  await mkdir(dirname(path), { recursive: true }).catch(unwritable);
  // Processes that share it write the same bytes to the same places, so it needs no lock.
  const partial = await open(partialPath, constants.O_RDWR | constants.O_CREAT).catch(unwritable);
  let sound: boolean;
  try {
    let kept = (await partial.stat()).size;
    onProgress(kept);
    const fetchRest = async (): Promise<void> => {
      const range: Record<string, string> = kept > 0 ? { range: `bytes=${kept}-` } : {};
      const response = await connection.fetch(file.url, { headers: { ...file.headers, ...range } });
      // A server that knows no ranges starts again.
      let position = response.status === 206 ? kept : 0;
      for await (const chunk of response.body as unknown as AsyncIterable<Uint8Array>) {
        if (position + chunk.length > file.size)
          throw new Error(`${file.name} is longer than the ${file.size} bytes that the server listed`);
        await writeAll(partial, chunk, position).catch(unwritable);
        position += chunk.length;
        kept = Math.max(kept, position);
        onProgress(kept);
      }
      if (kept < file.size) throw new PassingFailure(`${file.name} kept arriving incomplete`);
    };
    if (kept < file.size) await connection.retrying(fetchRest, () => kept);
    const contents = (): AsyncIterable<Uint8Array> =>
      partial.createReadStream({ start: 0, autoClose: false, highWaterMark: PIECE_BYTES });
    sound = (await hashOf(file, contents())) === file.hash;
    // It is copied and not renamed, since another process may still be writing to it.
    if (sound) await replaceFile(path, contents());
  } finally {
    await partial.close();
  }
  await rm(partialPath, { force: true });
  if (!sound) throw new Error(`${file.name} arrived damaged; try again`);
}

/** The file as one that can be read in parts, without a download. Nothing if the server knows no ranges. */
export async function openRemote(
  connection: Connection,
  file: RemoteFile,
  name: string,
): Promise<OpenFile | undefined> {
  const fetchRange = (start: number, end: number): Promise<Uint8Array | undefined> =>
    connection.retrying(async () => {
      const headers = { ...file.headers, range: `bytes=${start}-${end - 1}` };
      const response = await connection.fetch(file.url, { headers });
      if (response.status === 206) return new Uint8Array(await response.arrayBuffer());
      await response.body?.cancel();
    });
  const read = async (start: number, end: number): Promise<Uint8Array> => {
    const bytes = start === end ? new Uint8Array() : await fetchRange(start, end);
    if (bytes?.length !== end - start) throw new Error(`the server sent the wrong part of ${file.name}`);
    return bytes;
  };
  const knowsRanges = file.size > 0 && (await fetchRange(0, 1))?.length === 1;
  return knowsRanges ? { name, size: file.size, read } : undefined;
}

async function hashOf(file: RemoteFile, contents: AsyncIterable<Uint8Array>): Promise<string> {
  const hash =
    file.hash.length === 64 ? createHash("sha256") : createHash("sha1").update(`blob ${file.size}\0`);
  for await (const piece of contents) hash.update(piece);
  return hash.digest("hex");
}

/** A write to a disk that is filling up may take only some of the bytes. */
async function writeAll(file: FileHandle, bytes: Uint8Array, position: number): Promise<void> {
  for (let at = 0; at < bytes.length;) {
    at += (await file.write(bytes, at, bytes.length - at, position + at)).bytesWritten;
  }
}
