import { randomUUID } from "node:crypto";
import { readdir, rename, rm, writeFile } from "node:fs/promises";
import { constants, homedir } from "node:os";
import { dirname, join } from "node:path";
import { InputError } from "../../errors.js";

const DRAFT_PREFIX = ".lumengrad-draft-";

/** By errno, since Node has no code for EDQUOT. */
const NO_ROOM = new Map([
  [constants.errno.ENOSPC, "the disk is full"],
  [constants.errno.EDQUOT, "your disk quota is used up"],
  [constants.errno.EFBIG, "it is larger than a file may be there"],
]);

export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "lumengrad");
}

/** Replaces a file whole or not at all. */
export async function replaceFile(path: string, content: Uint8Array | string): Promise<void> {
  const draft = join(dirname(path), DRAFT_PREFIX + randomUUID());
  try {
    await writeFile(draft, content, { flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft).catch(() => {});
    throw writeFailure(path, error as Error);
  }
}

export function replaceJson(path: string, value: unknown): Promise<void> {
  return replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** Removes what a kill during `replaceFile` left in or below a folder. Hold its lock first. */
export async function removeDrafts(folder: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(DRAFT_PREFIX)) await rm(path, { force: true });
    else if (entry.isDirectory()) await removeDrafts(path);
  }
}

/** Says plainly why a file or a folder could not be written. */
export function writeFailure(path: string, { code, errno, message }: NodeJS.ErrnoException): Error {
  const noRoom = NO_ROOM.get(code === "ENOSPC" ? constants.errno.ENOSPC : -errno!);
  return noRoom
    ? new Error(
        `${path} cannot be written: ${noRoom}. What was saved before is whole. Make room, and repeat the command.`,
      )
    : new InputError(`${path} cannot be written (${code ?? message}). Choose a place that you may write to.`);
}
