// Lists a zip file without reading its contents, for downloaded data sets and for PyTorch's files alike.
import type { Reader } from "@zip.js/zip.js/lib/zip-core-reader.js";

/** A file that can be read a part at a time. */
export interface Seekable {
  size: number;
  /** Gives fewer bytes where the file ends first. */
  slice(start: number, length: number): Promise<Uint8Array<ArrayBuffer>>;
}

export interface ZipEntry {
  /** As the archive spells it, which may lead anywhere. */
  name: string;
  isEncrypted: boolean;
  method: number;
  checksum: number;
  size: number;
  packedSize: number;
  /** Where its own header starts. */
  offset: number;
}

/** The `method` of an entry that is not compressed. */
export const STORED: number = 0;

const HEADER_LENGTH = 30;
const MOST_DIRECTORY_BYTES = 2 ** 29;

export function isZipStart(bytes: Uint8Array): boolean {
  return String.fromCharCode(...bytes.subarray(0, 4)) === "PK\x03\x04";
}

/**
 * The files in it, without the folders. It stops after one more than `most`.
 * Undefined if the file is cut short, damaged, one of several parts or not a zip file.
 */
export async function listZip(file: Seekable, most: number): Promise<ZipEntry[] | undefined> {
  const { ZipReader } = await import("@zip.js/zip.js/lib/zip-core-reader.js");
  let readFailure: Error | undefined;
  function readUint8Array(start: number, length: number): Promise<Uint8Array> {
    if (start < 0 || start > file.size || length > MOST_DIRECTORY_BYTES) throw new RangeError();
    return file.slice(start, Math.min(length, file.size - start)).catch((error: Error) => {
      throw (readFailure = error);
    });
  }
  const reader = new ZipReader({ size: file.size, readUint8Array } as Reader<unknown>);
  const entries: ZipEntry[] = [];
  try {
    for await (const entry of reader.getEntriesGenerator({ filenameValidation: "tolerant" })) {
      if (entry.directory) continue;
      const { filename: name, encrypted: isEncrypted, compressionMethod: method, offset } = entry;
      const sizes = { size: entry.uncompressedSize, packedSize: entry.compressedSize };
      if (
        entries.push({ name, isEncrypted, method, checksum: entry.signature ?? 0, ...sizes, offset }) > most
      )
        break;
    }
  } catch {
    if (readFailure) throw readFailure;
    return undefined;
  }
  return entries;
}

/** Where an entry's packed bytes start, after its own header. Undefined if they are not where the directory says. */
export async function contentStart(file: Seekable, entry: ZipEntry): Promise<number | undefined> {
  if (entry.offset + HEADER_LENGTH > file.size) return undefined;
  const header = await file.slice(entry.offset, HEADER_LENGTH);
  if (!isZipStart(header)) return undefined;
  const [nameLength, extraLength] = [26, 28].map((at) => header[at] + 256 * header[at + 1]);
  const start = entry.offset + HEADER_LENGTH + nameLength + extraLength;
  return start + entry.packedSize <= file.size ? start : undefined;
}
