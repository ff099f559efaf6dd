import { InputError } from "../../errors.js";
import { boxText, fitsIn } from "./boxes.js";
import type { Box, Framing, Picture, View } from "../dataset.js";
import type { Files } from "../sources/files.js";
import { crop } from "./resample.js";
import { viewOf } from "./views.js";

/** Decodes by content. Refuses with an InputError whose message reads on from the file's name. */
export type Decoder = (bytes: Uint8Array) => Promise<Picture>;

/** All that is wanted of one file. Plain data, like the answer, so that it can cross threads. */
export interface ImageRequest {
  path: string;
  /** Undefined stands for the whole image. */
  boxes: (Box | undefined)[];
  views: View[];
  framing: Framing;
}

/** The answer for one box: the digest of the file's bytes and a picture for each view, or what is wrong. */
export type Prepared = { digest: string; pictures: Picture[] } | { problem: string };

/** Reads and decodes a file once, and answers for each of its boxes. */
export async function prepareImage(
  request: ImageRequest,
  files: Files,
  decode: Decoder,
): Promise<Prepared[]> {
  const { path, boxes, views, framing } = request;
  try {
    const bytes = await files.read(path);
    const [digest, image] = await Promise.all([digestOf(bytes), decodeNamed(path, bytes, decode)]);
    return boxes.map((box) => {
      if (box && !fitsIn(box, image)) return { problem: explainOutside(box, path, image) };
      const region = box ? crop(image, box) : image;
      return { digest, pictures: views.map((view) => viewOf(region, view, framing)) };
    });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return boxes.map(() => ({ problem: error.message }));
  }
}

async function decodeNamed(path: string, bytes: Uint8Array, decode: Decoder): Promise<Picture> {
  return decode(bytes).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`${path} ${error.message}`) : error;
  });
}

function explainOutside(box: Box, path: string, { width, height }: Picture): string {
  return (
    `the box ${boxText(box)} reaches outside ${path}, which is ${width}×${height} when upright. ` +
    "Write it as x,y,w,h in pixels from the top left corner."
  );
}

/** SHA-256, in hexadecimal. */
export async function digestOf(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
