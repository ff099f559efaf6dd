import { open, readdir, readFile, realpath, stat } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import type { FileKind, Files } from "../../data/sources/files.js";
import { type OpenedFile, withZips } from "../../data/sources/zip/zip-files.js";
import { InputError } from "../../errors.js";

const MISSING = "does not exist. Check the path, extension included.";
const FORBIDDEN = "may not be read by this user. Change its permissions.";
const CAUSES: Record<string, string> = {
  ENOENT: MISSING,
  ENOTDIR: MISSING,
  EACCES: FORBIDDEN,
  EPERM: FORBIDDEN,
  EISDIR: "is a folder. Name a file in it.",
};

function explained(path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    throw new InputError(`${path} ${CAUSES[error.code ?? ""] ?? `cannot be read: ${error.message}.`}`);
  };
}

async function kind(path: string): Promise<FileKind | undefined> {
  const found = await stat(path).catch(() => undefined);
  return found && (found.isDirectory() ? "folder" : "file");
}

/** Whether a link leads to a folder that holds it, which would make a walk endless. */
async function leadsBack(folder: string, name: string): Promise<boolean> {
  const target = join(await realpath(join(folder, name)), sep);
  return join(await realpath(folder), sep).startsWith(target);
}

async function list(folder: string): Promise<{ name: string; kind: FileKind }[]> {
  const listed: { name: string; kind: FileKind }[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(explained(folder))) {
    const { name } = entry;
    const linksToFolder = entry.isSymbolicLink() && (await kind(join(folder, name))) === "folder";
    if (linksToFolder && (await leadsBack(folder, name))) continue;
    listed.push({ name, kind: linksToFolder || entry.isDirectory() ? "folder" : "file" });
  }
  return listed;
}

async function readPart(
  path: string,
  position: number | null,
  length: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const file = await open(path);
  const { buffer, bytesRead } = await file
    .read(new Uint8Array(length), 0, length, position)
    .finally(() => file.close());
  return buffer.subarray(0, bytesRead);
}

function read(path: string, length?: number): Promise<Uint8Array<ArrayBuffer>> {
  return (length === undefined ? readFile(path) : readPart(path, null, length)).catch(explained(path));
}

async function seekable(path: string): Promise<OpenedFile | undefined> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile()) return undefined;
  return {
    size: found.size,
    version: found.ctimeMs,
    slice: (start, length) => readPart(path, start, length).catch(explained(path)),
  };
}

/** This computer's disks, and the zip files on them. Links are followed. */
export const localFiles: Files = withZips({ kind, list, read, resolve }, seekable);
