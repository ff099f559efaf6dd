// The page's side of reading images: single pictures, a few files at a time.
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
import { type Files, isVideo } from "../../src/data/sources/files.js";
import { InputError } from "../../src/errors.js";
import { decodeStill } from "./decode.js";

const FILES_AT_ONCE = 4;

export async function prepare(files: Files, request: ImageRequest): Promise<Prepared[]> {
  async function* decodeFile({ path, bitDepth }: ImageFile): AsyncGenerator<Decoded> {
    if (isVideo(path)) throw new InputError(`${path} is a video, which only the command line reads.`);
    yield* naming(path, decodeContents(await files.read(path), bitDepth));
  }
  const answers: Prepared[] = [];
  for await (const answer of prepareImage(request, decodeFile)) answers.push(answer);
  return answers;
}

async function* decodeContents(bytes: Uint8Array<ArrayBuffer>, bitDepth?: BitDepth): AsyncGenerator<Decoded> {
  yield { digest: await digestOf(bytes), ...(await decodeStill(bytes, bitDepth)) };
}

export function prepareAllOf(files: Files): PrepareAll {
  return async function* (requests) {
    const all = [...requests];
    for (let start = 0; start < all.length; start += FILES_AT_ONCE) {
      const some = all.slice(start, start + FILES_AT_ONCE);
      const answers = await Promise.all(some.map((request) => prepare(files, request)));
      for (const [at, request] of some.entries()) for (const answer of answers[at]) yield [request, answer];
    }
  };
}
