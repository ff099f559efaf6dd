import { damaged, refuseIfHuge } from "../../../data/images/refusals.js";
import { InputError } from "../../../errors.js";
import type { DataSet } from "./data-set.js";
import { TAGS } from "./tags.js";

/** The photometric interpretations that are read, with their channels. */
const COLOURS = {
  MONOCHROME1: 1,
  MONOCHROME2: 1,
  "PALETTE COLOR": 1,
  RGB: 3,
  YBR_FULL: 3,
  YBR_FULL_422: 3,
  YBR_ICT: 3,
  YBR_RCT: 3,
};

/** What a DICOM header says of its pixels. */
export interface Layout {
  width: number;
  height: number;
  channels: number;
  colours: keyof typeof COLOURS;
  bitsAllocated: number;
  bitsStored: number;
  highBit: number;
  signed: boolean;
  /** Whether uncompressed channels lie one after another. */
  planar: boolean;
}

/** One frame's stored values, pixel by pixel, as unsigned numbers. */
export interface Levels {
  values: Uint8Array | Uint16Array | Uint32Array;
  /** Set when the codec has already turned luma and chroma into RGB. */
  isRgb?: boolean;
  /** Set when the codec's own precision, and not the header's, tells where a sign bit is. */
  bits?: number;
}

export function layoutOf(tags: DataSet): Layout {
  const [width, height, bitsAllocated] = [TAGS.width, TAGS.height, TAGS.bitsAllocated].map((tag) =>
    tags.word(tag),
  );
  if (!width || !height || !bitsAllocated) throw damaged("it does not give the size of its pixels");
  refuseIfHuge(width, height);
  if (![8, 16, 32].includes(bitsAllocated)) throw unreadable(`${bitsAllocated}-bit values`);
  // The oldest files are all grey, and do not say so.
  const channels = tags.word(TAGS.channels) ?? 1;
  const colours = (tags.text(TAGS.colours) || "MONOCHROME2") as Layout["colours"];
  if (COLOURS[colours] !== channels) throw unreadable("a rare photometric interpretation");
  const bitsStored = Math.min(bitsAllocated, tags.word(TAGS.bitsStored) || bitsAllocated);
  return {
    width,
    height,
    channels,
    colours,
    bitsAllocated,
    bitsStored,
    highBit: Math.min(bitsAllocated - 1, tags.word(TAGS.highBit) ?? bitsStored - 1),
    signed: tags.word(TAGS.signed) === 1,
    planar: tags.word(TAGS.planar) === 1,
  };
}

export function unreadable(what: string): InputError {
  return new InputError(
    `is a DICOM file with ${what}, which cannot be read. Export it uncompressed, or as a PNG.`,
  );
}

/** Little-endian bytes as values of so many bits. It copies them, so they may lie anywhere. */
export function valuesOf(bytes: Uint8Array, bits: number): Levels["values"] {
  const { buffer } = new Uint8Array(bytes);
  return bits <= 8 ? new Uint8Array(buffer) : bits <= 16 ? new Uint16Array(buffer) : new Uint32Array(buffer);
}

export function interleaved(planes: Levels["values"], channels: number): Levels["values"] {
  const pixels = planes.length / channels;
  return planes.map((_, at) => planes[(at % channels) * pixels + Math.floor(at / channels)]);
}
