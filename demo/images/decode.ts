// The command line's decoding rules, in a browser. A file gives the same pixels, or is refused by name.
import type { Picture } from "../../src/data/dataset.js";
import { isDicom } from "../../src/data/images/formats.js";
import { isJpeg } from "../../src/data/images/jpeg-segments.js";
import { InputError } from "../../src/errors.js";
import { decodeBmp, isBmp } from "../../src/node/images/decode-bmp.js";
import { damaged, empty, unrecognised } from "../../src/data/images/refusals.js";
import { decodeJpeg } from "./jpeg.js";
import { commandLineOnly } from "./native.js";
import { decodePng } from "./png.js";
import { decodeTiff } from "./tiff.js";
import { decodeWebp } from "./webp.js";

export async function decodeImage(bytes: Uint8Array): Promise<Picture> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (buffer.length === 0) throw empty();
  try {
    return await decodeByContent(buffer);
  } catch (error) {
    throw error instanceof InputError
      ? error
      : damaged(error instanceof Error ? error.message : String(error));
  }
}

function decodeByContent(bytes: Buffer): Picture | Promise<Picture> {
  const start = bytes.toString("latin1", 0, 12);
  if (isDicom(bytes)) throw commandLineOnly("a DICOM file");
  if (start.startsWith("\x89PNG")) return decodePng(bytes);
  if (isJpeg(bytes)) return decodeJpeg(bytes);
  if (start.startsWith("II*\0") || start.startsWith("MM\0*")) return decodeTiff(bytes);
  if (start.startsWith("RIFF") && start.endsWith("WEBP")) return decodeWebp(bytes);
  if (isBmp(bytes)) return decodeBmp(bytes);
  if (start.startsWith("II+\0") || start.startsWith("MM\0+")) throw commandLineOnly("a BigTIFF");
  if (start.startsWith("GIF8")) throw commandLineOnly("a GIF");
  throw unrecognised(bytes);
}
