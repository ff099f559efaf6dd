// Decodes a file of any kind: an image or DICOM by its content, a video by its extension.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { Picture } from "../../data/dataset.js";
import { isDicom } from "../../data/images/formats.js";
import { type Decoded, digestOf, type Frame, type ImageFile, naming } from "../../data/images/prepare.js";
import { unsupported } from "../../data/images/refusals.js";
import { chooseFrames } from "../../data/images/series.js";
import { isVideo } from "../../data/sources/files.js";
import { InputError } from "../../errors.js";
import { localFiles } from "../storage/local-files.js";
import { animationIn, decodeAnimation } from "./animation.js";
import { decodeStill } from "./decode-still.js";
import { parseDicom } from "./dicom/data-set.js";
import { Dicom } from "./dicom/dicom.js";
import { hashedIds } from "./dicom/ids.js";
import { isVideoSyntax } from "./dicom/syntaxes.js";
import { decodeDicomVideo } from "./dicom/video.js";
import { decodeVideo } from "./video/video.js";

const GIB = 2 ** 30;
/** An image is held in memory, while a video only passes through. */
const MOST_BYTES = { image: GIB, video: 16 * GIB };
/** This much is read of a file that is too large for an image, to see whether it is a DICOM video. */
const HEADER_BYTES = 16 * 2 ** 20;

/** The upright image as 8-bit RGB, whatever its name says. Alpha is dropped, as Pillow's `convert` drops it. */
export async function decodeImage(bytes: Uint8Array): Promise<Picture> {
  if (!isDicom(bytes)) return (await decodeStill(bytes)).picture;
  const { tags, syntaxId } = parseDicom(bytes);
  if (isVideoSyntax(syntaxId)) throw unsupported("a video");
  const dicom = new Dicom(tags, syntaxId);
  if (dicom.frames > 1) throw unsupported(`a series of ${dicom.frames} frames`);
  return dicom.picture(1);
}

export async function* decodeFile(file: ImageFile): AsyncGenerator<Decoded> {
  const { path } = file;
  // A file that is not there is explained when it is read. One inside a zip has no size here, and is read whole.
  const { size } = await stat(path).catch(() => ({ size: 0 }));
  const length = isVideo(path) ? 1 : size > MOST_BYTES.image ? HEADER_BYTES : undefined;
  yield* naming(path, decodeContents(await localFiles.read(path, length), size, file));
}

async function* decodeContents(
  bytes: Uint8Array<ArrayBuffer>,
  size: number,
  file: ImageFile,
): AsyncGenerator<Decoded, void> {
  const parsed = isDicom(bytes) ? parseDicom(bytes) : undefined;
  const isFilm = parsed ? isVideoSyntax(parsed.syntaxId) : isVideo(file.path) && size > 0;
  const limit = MOST_BYTES[isFilm ? "video" : "image"];
  if (size > limit)
    throw new InputError(`is larger than the limit of ${limit / GIB} GiB. Reduce it or cut it into parts.`);
  const digest = await (bytes.length < size ? digestOfFile(file.path) : digestOf(bytes));
  let frames: AsyncIterable<Frame>;
  if (!parsed) frames = isFilm ? decodeVideo(file) : imageFrames(bytes, file);
  else if (isFilm) frames = decodeDicomVideo(file, parsed.tags, Math.max(size, bytes.length));
  else frames = dicomFrames(new Dicom(parsed.tags, parsed.syntaxId), file);
  const ids = parsed && { dicomIds: hashedIds(parsed.tags) };
  for await (const { time, ...frame } of frames)
    yield { digest, ...ids, ...frame, ...(time !== undefined && { time: Number(time.toFixed(3)) }) };
}

export async function digestOfFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

async function* imageFrames(bytes: Uint8Array, file: ImageFile): AsyncGenerator<Frame> {
  const animation = await animationIn(bytes);
  if (animation) yield* decodeAnimation(bytes, animation, file);
  else yield decodeStill(bytes, file.bitDepth);
}

async function* dicomFrames(dicom: Dicom, file: ImageFile): AsyncGenerator<Frame> {
  const timing = dicom.timing();
  for (const frame of chooseFrames(dicom.frames, timing, file)) {
    const picture = await dicom.picture(frame);
    yield dicom.frames > 1 ? { picture, frame, time: timing?.times[frame - 1] } : { picture };
  }
}
