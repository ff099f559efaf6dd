// One file from the Hub, resumed from wherever an earlier attempt or an earlier command left it.
import { createHash } from "node:crypto";
import { constants, mkdir, open, rm, type FileHandle } from "node:fs/promises";
import { dirname } from "node:path";
import { PassingFailure, type Connection } from "./hub-network.js";
import { replaceFile, writeFailure } from "./storage/files.js";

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
  let contents: Buffer;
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
    contents = await partial.readFile();
  } finally {
    await partial.close();
  }
  const hash =
    file.hash.length === 64 ? createHash("sha256") : createHash("sha1").update(`blob ${file.size}\0`);
  const sound = hash.update(contents).digest("hex") === file.hash;
  if (sound) await replaceFile(path, contents);
  await rm(partialPath, { force: true });
  if (!sound) throw new Error(`${file.name} arrived damaged; try again`);
}

/** A write to a disk that is filling up may take only some of the bytes. */
async function writeAll(file: FileHandle, bytes: Uint8Array, position: number): Promise<void> {
  for (let at = 0; at < bytes.length;) {
    at += (await file.write(bytes, at, bytes.length - at, position + at)).bytesWritten;
  }
}
