import { createReadStream, existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { InputError } from "../../errors.js";
import type { FileFacts, Storage } from "../../workflows/platform.js";
import { removeDrafts, replaceFile, writeFailure } from "./files.js";
import { withLock } from "./lock.js";
import { receipts } from "./receipts.js";

/** Where a job's results go on this computer. */
export const disk: Storage = {
  exists: existsSync,
  list: (folder) =>
    readdir(folder).catch((cause: NodeJS.ErrnoException) => {
      if (cause.code === "ENOENT") return [];
      throw new InputError(`${folder} cannot be opened as a folder (${cause.code}). Choose another.`, {
        cause,
      });
    }),
  // As a stream, since readFile stops at 2 GiB and a checkpoint may be larger.
  read: (path) =>
    buffer(createReadStream(path)).catch((cause: NodeJS.ErrnoException) => {
      throw new InputError(`${path} cannot be read (${cause.code}).`, { cause });
    }),
  async write(path, content) {
    await mkdir(dirname(path), { recursive: true }).catch((cause: Error) => {
      throw writeFailure(path, cause);
    });
    await replaceFile(path, content);
  },
  remove: (path) => rm(path, { force: true }),
  withLock,
  removeDrafts,
  temporaryFolder: () => mkdtemp(join(tmpdir(), "lumengrad-")),
  describe,
  receipts,
};

function describe(path: string): FileFacts | undefined {
  const entry = unlessFailed(() => lstatSync(path, { bigint: true }));
  if (!entry) return undefined;
  const isLink = entry.isSymbolicLink();
  const target = isLink ? unlessFailed(() => statSync(path, { bigint: true })) : entry;
  const { dev, ino, size, mtimeNs } = target ?? entry;
  const realPath = (): string | undefined => unlessFailed(() => realpathSync.native(path));
  // Some network drives do not number their files.
  const identity = ino > 0n ? `${dev}:${ino}` : (realPath() ?? path);
  return {
    type: !target ? "broken link" : target.isFile() ? "file" : target.isDirectory() ? "folder" : "device",
    identity,
    version: `${identity} ${size} ${mtimeNs}`,
    size: Number(size),
    linksTo: isLink ? realPath() : undefined,
  };
}

/** A path that cannot be looked at cannot be written either, and the attempt to write says why. */
function unlessFailed<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
