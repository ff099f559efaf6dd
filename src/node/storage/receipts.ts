// Remembers, in the user's cache, which bytes were written to a path.
import { createHash } from "node:crypto";
import { mkdir, readFile, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Receipts } from "../../workflows/platform.js";
import { cacheFolder, replaceFile } from "./files.js";

const digestOf = (content: Uint8Array | string): string => createHash("sha256").update(content).digest("hex");

async function receiptFor(path: string): Promise<{ file: string; digest: string }> {
  const file = join(cacheFolder(), "written", digestOf(await realpath(path)));
  return { file, digest: digestOf(await readFile(path)) };
}

async function add(path: string): Promise<void> {
  const { file, digest } = await receiptFor(path);
  await mkdir(dirname(file), { recursive: true });
  await replaceFile(file, digest);
}

async function has(path: string): Promise<boolean> {
  const { file, digest } = await receiptFor(path);
  return (await readFile(file, "utf8")) === digest;
}

/** A cache that cannot be used fails no job. With no receipt, a file is only kept where it might have been replaced. */
export const receipts: Receipts = {
  add: (path) => add(path).catch(() => {}),
  has: (path) => has(path).catch(() => false),
};
