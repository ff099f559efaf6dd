// The page's side of reading images: single pictures and slides, a few files at a time.
import type { BitDepth } from "../../src/data/dataset.js";
import {
  type Decoded,
  digestOf,
  type ImageFile,
  type ImageRequest,
  naming,
  type PrepareAll,
  type Prepared,
  prepareImage,
} from "../../src/data/images/prepare.js";
import { isFeatureFile } from "../../src/data/slides/names.js";
import { prepareSlide } from "../../src/data/slides/prepare-slide.js";
import { type Files, isVideo } from "../../src/data/sources/files.js";
import { InputError } from "../../src/errors.js";
import { decodeStill } from "./decode.js";
import { slideToolsOf } from "./slides.js";

const FILES_AT_ONCE = 4;

async function* prepareFile(files: Files, request: ImageRequest): AsyncGenerator<Prepared> {
  async function* decodeFile({ path, bitDepth }: ImageFile): AsyncGenerator<Decoded> {
    if (isVideo(path)) throw new InputError(`${path} is a video, which only the command line reads.`);
    if (isFeatureFile(path))
      throw new InputError(`${path} is an HDF5 file, which only the command line reads.`);
    yield* naming(path, decodeContents(await files.read(path), bitDepth));
  }
  yield* (await prepareSlide(request, slideToolsOf(files))) ?? prepareImage(request, decodeFile);
}

async function* decodeContents(bytes: Uint8Array<ArrayBuffer>, bitDepth?: BitDepth): AsyncGenerator<Decoded> {
  yield { digest: await digestOf(bytes), ...(await decodeStill(bytes, bitDepth)) };
}

export function prepareAllOf(files: Files): PrepareAll {
  return async function* (requests) {
    const all = [...requests];
    for (let start = 0; start < all.length; start += FILES_AT_ONCE) {
      const some = all.slice(start, start + FILES_AT_ONCE);
      // Only each file's first answer is made ahead, since a slide may have thousands.
      const streams = some.map((request) => prepareFile(files, request));
      const firsts = await Promise.all(streams.map((stream) => stream.next()));
      for (const [at, request] of some.entries()) {
        const first = firsts[at];
        if (!first.done) yield [request, first.value];
        for await (const answer of streams[at]) yield [request, answer];
      }
    }
  };
}
