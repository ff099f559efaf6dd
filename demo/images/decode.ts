// The command line's decoding rules, in a browser. A file gives the same pixels, or is refused by name.
import type { BitDepth, Picture } from "../../src/data/dataset.js";
import { isDicom } from "../../src/data/images/formats.js";
import { isJpeg } from "../../src/data/images/jpeg-segments.js";
import { InputError } from "../../src/errors.js";
import { decodeBmp, isBmp } from "../../src/node/images/decode-bmp.js";
import { damaged, empty, unrecognised } from "../../src/data/images/refusals.js";
import { decodeJpeg } from "./jpeg.js";
import type { Still } from "./levels.js";
import { commandLineOnly } from "./native.js";
import { decodePng } from "./png.js";
import { decodeTiff } from "./tiff.js";
import { decodeWebp } from "./webp.js";

export async function decodeImage(bytes: Uint8Array, bitDepth?: BitDepth): Promise<Picture> {
  return (await decodeStill(bytes, bitDepth)).picture;
}

export async function decodeStill(bytes: Uint8Array, bitDepth?: BitDepth): Promise<Still> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (buffer.length === 0) throw empty();
  try {
    return await decodeByContent(buffer, bitDepth);
  } catch (error) {
    throw error instanceof InputError
      ? error
      : damaged(error instanceof Error ? error.message : String(error));
  }
}

async function decodeByContent(bytes: Buffer, bitDepth?: BitDepth): Promise<Still> {
  const start = bytes.toString("latin1", 0, 12);
  if (isDicom(bytes)) throw commandLineOnly("a DICOM file");
  if (start.startsWith("\x89PNG")) return decodePng(bytes, bitDepth);
  if (isJpeg(bytes)) return { picture: await decodeJpeg(bytes) };
  if (start.startsWith("II*\0") || start.startsWith("MM\0*")) return decodeTiff(bytes, bitDepth);
  if (start.startsWith("RIFF") && start.endsWith("WEBP")) return { picture: await decodeWebp(bytes) };
  if (isBmp(bytes)) return { picture: decodeBmp(bytes) };
  if (start.startsWith("II+\0") || start.startsWith("MM\0+")) throw commandLineOnly("a BigTIFF");
  if (start.startsWith("GIF8")) throw commandLineOnly("a GIF");
  throw unrecognised(bytes);
}
