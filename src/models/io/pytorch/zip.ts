// The entries of a zip file that torch.save wrote. It stores them as they are, so each is read in place.
import { InputError } from "../../../errors.js";
import { contentStart, listZip, type Seekable, STORED, type ZipEntry } from "../../../zip.js";
import type { OpenFile } from "../open-file.js";
import { damaged, overLimit } from "./faults.js";

const MOST_ENTRIES = 2 ** 18;

/** A stretch of a file. */
export interface Region {
  size: number;
  read(start: number, end: number): Promise<Uint8Array>;
}

export async function zipRegions(file: OpenFile): Promise<Map<string, Region>> {
  const seekable: Seekable = {
    size: file.size,
    slice: (start, length) => file.read(start, start + length) as Promise<Uint8Array<ArrayBuffer>>,
  };
  const entries = await listZip(seekable, MOST_ENTRIES);
  if (!entries) throw damaged(file.name, "its end is missing or garbled");
  if (entries.length > MOST_ENTRIES) throw overLimit(file.name, `more than ${MOST_ENTRIES} entries`);

  async function read(entry: ZipEntry, start: number, end: number): Promise<Uint8Array> {
    if (entry.method !== STORED) {
      throw new InputError(
        `${file.name} is compressed, which torch.save never does. Use the file as it was first saved or downloaded.`,
      );
    }
    const first = await contentStart(seekable, entry);
    if (first === undefined || entry.size !== entry.packedSize)
      throw damaged(file.name, "its directory points to the wrong place");
    return file.read(first + start, first + end);
  }
  return new Map(
    entries.map((entry) => [entry.name, { size: entry.size, read: (start, end) => read(entry, start, end) }]),
  );
}
