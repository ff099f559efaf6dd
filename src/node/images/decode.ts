// Decodes a file of any kind: a still image or DICOM by its content, a video by its extension.
import { stat } from "node:fs/promises";
import type { Picture } from "../../data/dataset.js";
import { type Decoded, digestOf, type ImageFile, naming } from "../../data/images/prepare.js";
import { unsupported } from "../../data/images/refusals.js";
import { isDicom, isVideo } from "../../data/sources/files.js";
import { InputError } from "../../errors.js";
import { localFiles } from "../storage/local-files.js";
import { decodeStill } from "./decode-still.js";

const GIB = 2 ** 30;
/** An image or a DICOM file is held in memory, while a video only passes through. */
const MOST_BYTES = { image: GIB, video: 16 * GIB };

/** The upright image as 8-bit RGB, whatever its name says. Alpha is dropped, as Pillow's `convert` drops it. */
export async function decodeImage(bytes: Uint8Array): Promise<Picture> {
  if (!isDicom(bytes)) return (await decodeStill(bytes)).picture;
  const { Dicom } = await import("./dicom/dicom.js");
  const dicom = new Dicom(bytes);
  if (dicom.frames > 1) throw unsupported(`a series of ${dicom.frames} frames`);
  return dicom.picture(1);
}

export async function* decodeFile(file: ImageFile): AsyncGenerator<Decoded> {
  const { path } = file;
  // A file that is not there is explained when it is read.
  const { size } = await stat(path).catch(() => ({ size: 0 }));
  const limit = MOST_BYTES[isVideo(path) ? "video" : "image"];
  if (size > limit)
    throw new InputError(
      `${path} is larger than the limit of ${limit / GIB} GiB. Reduce it or cut it into parts.`,
    );
  const bytes = await localFiles.read(path, isVideo(path) ? 1 : undefined);
  yield* naming(path, decodeContents(bytes, file));
}

async function* decodeContents(
  bytes: Uint8Array<ArrayBuffer>,
  file: ImageFile,
): AsyncGenerator<Decoded, void> {
  if (isVideo(file.path) && bytes.length > 0) return yield* (await import("./video.js")).decodeVideo(file);
  const digest = await digestOf(bytes);
  if (!isDicom(bytes)) {
    yield { digest, ...(await decodeStill(bytes, file.bitDepth)) };
    return;
  }
  const { Dicom } = await import("./dicom/dicom.js");
  const dicom = new Dicom(bytes);
  for (const frame of dicom.framesFor(file))
    yield { digest, picture: await dicom.picture(frame), frame: dicom.frames > 1 ? frame : undefined };
}
