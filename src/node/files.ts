import { homedir } from "node:os";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";

export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "lumengrad");
}

/** Replaces a file whole or not at all. */
export function replaceFile(path: string, content: Uint8Array | string): Promise<void> {
  const data =
    typeof content === "string" ? content : Buffer.from(content.buffer, content.byteOffset, content.length);
  return writeFileAtomic(path, data);
}

export function replaceJson(path: string, value: unknown): Promise<void> {
  return replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
}
