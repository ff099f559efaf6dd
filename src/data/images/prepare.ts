// From a file to the pictures that a network sees.
import { groupBy } from "../../collections.js";
import { InputError } from "../../errors.js";
import type { BitDepth, Box, ViewPreprocessing, ImageSource, Picture, View } from "../dataset.js";
import { type MaskContents, regionsIn } from "../masks/regions.js";
import type { RowRange, StoredFeatures } from "../slides/feature-files.js";
import type { SlideSurvey } from "../slides/prepare-slide.js";
import type { SlideFacts } from "../slides/slide.js";
import type { Files } from "../sources/files.js";
import { boxText, fitsIn } from "./boxes.js";
import { crop, type Size } from "./resample.js";
import { type Signature, signatureOf } from "./signature.js";
import { type Traits, traitsOf } from "./traits.js";
import { viewOf } from "./views.js";

/** A file to decode. */
export interface ImageFile {
  path: string;
  /** Of a video or a DICOM series: these frames, or else so many a second. */
  frames?: number[];
  frameRate?: number;
  /** Takes every nth frame even if their times are uneven. */
  assumesSteadyRate?: boolean;
  bitDepth?: BitDepth;
}

/** Hashes of a DICOM file's ids. Their text goes no further than its decoder. */
export interface DicomIds {
  patient?: string;
  study?: string;
}

/** A file's picture, or one of its frames. */
export interface Decoded {
  picture: Picture;
  /** Of the whole file's bytes. */
  digest: string;
  /** Set only if the file has several. */
  frame?: number;
  /** When that frame appears, in seconds from the first, to the millisecond. The slices of a scan have no time. */
  time?: number;
  /** The highest value in a 16-bit file. */
  brightest?: number;
  dicomIds?: DicomIds;
}

/** What a format's decoder gives, which does not hash the file. */
export type Frame = Omit<Decoded, "digest">;

/** Gives frames in order. Refuses with an InputError that starts with the path. */
export type Decoder = (file: ImageFile) => AsyncIterable<Decoded>;

/** All that is wanted of one file. Plain data, like the answers, so that it can cross threads. */
export interface ImageRequest extends Omit<ImageFile, "frames"> {
  /** Either all name a frame or none does. One with no box stands for the whole picture. */
  cuts: Pick<ImageSource, "box" | "frame" | "tiling">[];
  /** With no views, the answer's one picture is the cut itself, at its full size. */
  views?: { names: View[]; preprocessing: ViewPreprocessing };
  /** Also gives each cut's signature and traits. */
  describe?: boolean;
  /** Reads the file as a mask of these colours, and gives no picture. */
  maskColours?: string[];
  /** Of a slide, what to give in place of its tiles' pictures. */
  survey?: SlideSurvey;
  /** Reads the file as features that were made elsewhere, and gives no picture. Only `all` of them come with a digest. */
  features?: "all" | RowRange;
}

export interface Pictures extends Omit<Decoded, "picture"> {
  /** In the order of the views. */
  pictures: Picture[];
  /** Of the whole upright image. */
  size: Size;
  signature?: Signature;
  traits?: Traits;
  mask?: MaskContents;
  /** Set if the file is a slide. */
  slide?: SlideFacts;
  /** Which tile this is, if all of a slide was asked for. */
  tile?: Box;
  /** Those that a survey found. */
  tiles?: Box[];
  features?: StoredFeatures;
}

/** The answer for the cut at that position. A video or a slide has one for each frame or tile, and a problem may follow. */
export type Prepared = { cut: number } & (Pictures | { problem: string });

/** Gives the answers to each request, in order. It works only a little ahead of its caller. */
export type PrepareAll = (requests: Iterable<ImageRequest>) => AsyncIterable<[ImageRequest, Prepared]>;

/** What Node or a page provides for reading images. */
export interface ImageReader {
  files: Files;
  prepareAll: PrepareAll;
}

/** Decodes a file once, and answers for each of its cuts. */
export async function* prepareImage(request: ImageRequest, decode: Decoder): AsyncGenerator<Prepared> {
  const { path, cuts } = request;
  const cutsByFrame = groupBy(cuts.keys(), (cut) => cuts[cut].frame);
  const frames = cutsByFrame.has(undefined) ? undefined : ([...cutsByFrame.keys()] as number[]);
  let problemWith = (cut: number): string =>
    `${path} has no frame ${cuts[cut].frame}. Frames are counted from 1.`;
  try {
    for await (const decoded of decode({ ...request, frames })) {
      const key = frames && (decoded.frame ?? 1);
      for (const cut of cutsByFrame.get(key) ?? [])
        yield { cut, ...prepareCut(decoded, cuts[cut].box, request) };
      if (frames) cutsByFrame.delete(key);
    }
    if (!frames) return;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problemWith = () => error.message;
  }
  for (const cut of [...cutsByFrame.values()].flat()) yield { cut, problem: problemWith(cut) };
}

function prepareCut(
  { picture, ...facts }: Decoded,
  box: Box | undefined,
  request: ImageRequest,
): Pictures | { problem: string } {
  const { path, views, maskColours } = request;
  const size = { width: picture.width, height: picture.height };
  if (maskColours && facts.frame)
    return { problem: `${path} has several frames. A mask must be a single picture.` };
  if (maskColours) return { ...facts, size, pictures: [], mask: regionsIn(picture, maskColours) };
  if (box && !fitsIn(box, size)) return { problem: explainOutside(box, path, size) };
  const region = box ? crop(picture, box) : picture;
  const pictures = views ? views.names.map((view) => viewOf(region, view, views.preprocessing)) : [region];
  const description = request.describe && { signature: signatureOf(region), traits: traitsOf(region, size) };
  return { ...facts, size, pictures, ...description };
}

function explainOutside(box: Box, path: string, { width, height }: Size): string {
  return (
    `the box ${boxText(box)} reaches outside ${path}, which is ${width}×${height} when upright. ` +
    "Write it as x,y,w,h in pixels from the top left corner."
  );
}

/** One picture at its full size, cut to its box. Of a video, the frame that the source names, or else the first. */
export async function readPicture(
  { prepareAll }: ImageReader,
  { path, box, frame = 1, bitDepth }: ImageSource,
): Promise<Picture> {
  for await (const [, answer] of prepareAll([{ path, bitDepth, cuts: [{ box, frame }] }])) {
    if ("problem" in answer) throw new InputError(answer.problem);
    return answer.pictures[0];
  }
  throw new Error(`Nothing was read from ${path}.`);
}

/** Decoders word a refusal to read on from the file's name. This puts the name in front. */
export async function* naming<Item>(path: string, items: AsyncIterable<Item>): AsyncGenerator<Item> {
  try {
    yield* items;
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${path} ${error.message}`) : error;
  }
}

/** SHA-256, in hexadecimal. */
export async function digestOf(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
