// A DICOM file that wraps an MPEG-2, H.264 or HEVC video, as endoscopy towers write.
import { closeSync, openSync, readSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Frame, ImageFile } from "../../../data/images/prepare.js";
import { writeFailure } from "../../storage/files.js";
import { decodeVideo } from "../video/video.js";
import { type DataSet, fragmentsOf } from "./data-set.js";
import { frameRateOf, pixelsOf } from "./dicom.js";

const PIECE_BYTES = 2 ** 24;

/** ffmpeg must seek in an MP4, so the video is copied to a private folder for as long as it is read. */
export async function* decodeDicomVideo(file: ImageFile, tags: DataSet, size: number): AsyncGenerator<Frame> {
  // Of a large file, only the start is in memory.
  const read = (at: number, length: number): Buffer =>
    at + length <= tags.bytes.length ? tags.bytes.subarray(at, at + length) : readPart(file.path, at, length);
  const fragments = fragmentsOf(pixelsOf(tags), size, read);
  function* pieces(): Generator<Buffer> {
    for (const { at, length } of fragments)
      for (let done = 0; done < length; done += PIECE_BYTES)
        yield read(at + done, Math.min(PIECE_BYTES, length - done));
  }
  const folder = await mkdtemp(join(tmpdir(), "lumengrad-video-")).catch(unwritable);
  try {
    const path = join(folder, "video");
    await writeFile(path, pieces()).catch(unwritable);
    yield* decodeVideo(file, { path, rate: frameRateOf(tags) });
  } finally {
    await rm(folder, { recursive: true, maxRetries: 5 });
  }
}

function readPart(path: string, at: number, length: number): Buffer {
  const [descriptor, bytes] = [openSync(path, "r"), Buffer.alloc(length)];
  try {
    readSync(descriptor, bytes, 0, length, at);
    return bytes;
  } finally {
    closeSync(descriptor);
  }
}

function unwritable(error: NodeJS.ErrnoException): never {
  throw writeFailure(tmpdir(), error);
}
