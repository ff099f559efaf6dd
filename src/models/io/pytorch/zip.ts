// The directory of a zip file, with the 64-bit sizes of one past 4 GiB. Nothing is unpacked, since torch.save
// stores its entries as they are. Libraries for both Node and browsers take the whole file into memory.
import { InputError } from "../../../errors.js";
import { viewOf, type OpenFile } from "../open-file.js";
import { damaged, overLimit } from "./faults.js";

const SIGNATURES = {
  entry: 0x04034b50,
  listing: 0x02014b50,
  end: 0x06054b50,
  wideEnd: 0x06064b50,
  locator: 0x07064b50,
};
const LENGTHS = { entry: 30, listing: 46, end: 22, wideEnd: 56, locator: 20, longestComment: 0xffff };
const MOST_DIRECTORY_BYTES = 16 * 2 ** 20;
/** In place of a size or an offset, this says that the true one is in the extra field with the tag 1. */
const WIDENED = 0xffffffff;

/** A stretch of a file. */
export interface Region {
  size: number;
  read(start: number, end: number): Promise<Uint8Array>;
}

export function isZip(firstBytes: Uint8Array): boolean {
  return firstBytes.length >= 4 && viewOf(firstBytes).getUint32(0, true) === SIGNATURES.entry;
}

export async function listZip(file: OpenFile): Promise<Map<string, Region>> {
  const directory = await readDirectory(file);
  const view = viewOf(directory);
  const entries = new Map<string, Region>();
  for (let at = 0; at < directory.length;) {
    const nameStart = at + LENGTHS.listing;
    if (nameStart > directory.length || view.getUint32(at, true) !== SIGNATURES.listing)
      throw damaged(file.name, "its directory is garbled");
    const extraStart = nameStart + view.getUint16(at + 28, true);
    const extraEnd = extraStart + view.getUint16(at + 30, true);
    const wide = wideValues(directory.subarray(extraStart, extraEnd));
    const [size, , offset] = [24, 20, 42]
      .map((field) => view.getUint32(at + field, true))
      .map((value) => (value === WIDENED ? (wide.shift() ?? Infinity) : value));
    const name = new TextDecoder().decode(directory.subarray(nameStart, extraStart));
    entries.set(name, entryAt(file, { offset, size, isPacked: view.getUint16(at + 10, true) !== 0 }));
    at = extraEnd + view.getUint16(at + 32, true);
  }
  return entries;
}

async function readDirectory(file: OpenFile): Promise<Uint8Array> {
  const tailLength = LENGTHS.locator + LENGTHS.end + LENGTHS.longestComment;
  const tail = viewOf(await file.read(Math.max(0, file.size - tailLength), file.size));
  let at = tail.byteLength - LENGTHS.end;
  while (at >= 0 && tail.getUint32(at, true) !== SIGNATURES.end) at--;
  if (at < 0) throw damaged(file.name, "its end is missing");

  let [size, start] = [tail.getUint32(at + 12, true), tail.getUint32(at + 16, true)];
  const locator = at - LENGTHS.locator;
  if (locator >= 0 && tail.getUint32(locator, true) === SIGNATURES.locator) {
    const end = await recordAt(file, wideAt(tail, locator + 8), "wideEnd");
    [size, start] = [wideAt(end, 40), wideAt(end, 48)];
  }
  if (start + size > file.size) throw damaged(file.name, "its directory runs past its end");
  if (size > MOST_DIRECTORY_BYTES) throw overLimit(file.name, `a directory of ${size} bytes`);
  return file.read(start, start + size);
}

function entryAt(
  file: OpenFile,
  { offset, size, isPacked }: { offset: number; size: number; isPacked: boolean },
): Region {
  const read = async (start: number, end: number): Promise<Uint8Array> => {
    if (isPacked) {
      throw new InputError(
        `${file.name} is compressed, which torch.save never does. Use the file as it was first saved or downloaded.`,
      );
    }
    const header = await recordAt(file, offset, "entry");
    const first = offset + LENGTHS.entry + header.getUint16(26, true) + header.getUint16(28, true);
    if (first + size > file.size) throw damaged(file.name, "an entry runs past its end");
    return file.read(first + start, first + end);
  };
  return { size, read };
}

async function recordAt(file: OpenFile, offset: number, kind: "entry" | "wideEnd"): Promise<DataView> {
  const end = offset + LENGTHS[kind];
  const record = end <= file.size && viewOf(await file.read(offset, end));
  if (record && record.getUint32(0, true) === SIGNATURES[kind]) return record;
  throw damaged(file.name, "its directory points to the wrong place");
}

function wideValues(extra: Uint8Array): number[] {
  const view = viewOf(extra);
  for (let at = 0; at + 4 <= extra.length; at += 4 + view.getUint16(at + 2, true)) {
    if (view.getUint16(at, true) !== 1) continue;
    const starts = [at + 4, at + 12, at + 20].filter((start) => start + 8 <= extra.length);
    return starts.map((start) => wideAt(view, start));
  }
  return [];
}

function wideAt(view: DataView, at: number): number {
  return Number(view.getBigUint64(at, true));
}
