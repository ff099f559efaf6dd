// Unpacks one file of a zip archive, in memory. zip.js lists the archive but does not unpack it, since it cannot
// stop after a file's first bytes, which are all that is needed to tell what kind of file it is.
import { Inflate } from "fflate/browser";
import { InputError } from "../../../errors.js";
import { contentStart, type Seekable, STORED, type ZipEntry } from "../../../zip.js";
import { hasSlideExtension, isFeatureFile } from "../../slides/names.js";
import { isVideo } from "../files.js";

const DEFLATED = 8;
const MOST_GIB = 1;
/** Deflate grows its input at most 1,032-fold, so a step past the size that an entry claims costs little. */
const STEP = 2 ** 14;

/** All of it, checked against its checksum, or no more than its first `length` bytes. */
export async function unpack(
  path: string,
  file: Seekable,
  entry: ZipEntry,
  length: number = Infinity,
): Promise<Uint8Array<ArrayBuffer>> {
  const { method, size, packedSize } = entry;
  const refuse = (fault: string): InputError =>
    new InputError(`${path} ${fault}. Unpack the zip file, and give its folder.`);
  if (isVideo(path)) throw refuse("is a video, which cannot be read inside a zip file");
  if (hasSlideExtension(path) || isFeatureFile(path))
    throw refuse("is a slide or its features, which cannot be read inside a zip file");
  if (method !== STORED && method !== DEFLATED)
    throw refuse(`is packed by method ${method}, and only Deflate is read`);
  const wanted = Math.min(size, length);
  if (wanted > MOST_GIB * 2 ** 30) throw refuse(`unpacks to more than the limit of ${MOST_GIB} GiB`);

  const damaged = new InputError(`${path} is damaged in its zip file. Download that again.`);
  const start = await contentStart(file, entry);
  if (start === undefined) throw damaged;
  // Packing never makes data much larger.
  const packed = await file.slice(
    start,
    Math.min(packedSize, method === STORED ? wanted : Math.ceil(1.25 * wanted) + STEP),
  );
  const bytes = method === STORED ? packed : inflate(packed, wanted);
  if (bytes.length < wanted || (wanted === size && crc32(bytes) !== entry.checksum)) throw damaged;
  return bytes;
}

/** Stops at `length` bytes, whatever the data goes on to, or short of that where it is damaged. */
function inflate(packed: Uint8Array, length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(length);
  let filled = 0;
  const stream = new Inflate((chunk) => {
    const part = chunk.subarray(0, length - filled);
    bytes.set(part, filled);
    filled += part.length;
  });
  try {
    for (let at = 0; at < packed.length && filled < length; at += STEP)
      stream.push(packed.subarray(at, at + STEP), at + STEP >= packed.length);
  } catch {
    // What came before the fault is returned, and its length gives the fault away.
  }
  return bytes.subarray(0, filled);
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = (byte >>> 1) ^ (byte & 1 ? 0xedb88320 : 0);
  return byte;
});

function crc32(bytes: Uint8Array): number {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[at]) & 255];
  return ~crc >>> 0;
}
