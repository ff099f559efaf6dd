// A DICOM file's pictures, as pydicom gives them with the palette or the window applied.
import { inflateRawSync } from "node:zlib";
import parser, { type DataSet, type Element } from "dicom-parser";
import type { Picture } from "../../../data/dataset.js";
import type { ImageFile } from "../../../data/images/prepare.js";
import { damaged, refuseIfHuge } from "../../../data/images/refusals.js";
import { frameStep } from "../../../data/images/series.js";
import { InputError } from "../../../errors.js";
import { COLOURS, type Layout, unreadable } from "./layout.js";
import { render } from "./render.js";
import { type Syntax, syntaxOf } from "./syntaxes.js";
import { numberIn, TAGS } from "./tags.js";

const MOST_INFLATED_BYTES = 2 ** 30;

export class Dicom {
  readonly frames: number;
  private readonly tags: DataSet;
  private readonly pixels: Element;
  private readonly syntax: Syntax;
  private readonly layout: Layout;

  /** Judges the header, before any pixel is decoded. */
  constructor(bytes: Uint8Array) {
    const syntaxId = statedSyntax(bytes);
    this.syntax = syntaxOf(syntaxId);
    const tags = (this.tags = parsed(bytes, syntaxId));
    this.pixels = tags.elements[TAGS.pixels];
    if (TAGS.floatPixels in tags.elements || TAGS.doublePixels in tags.elements)
      throw unreadable("floating-point values");
    if (!this.pixels)
      throw new InputError("is a DICOM file with no image, such as a report or a plan. Leave it out.");
    this.layout = layoutOf(tags);
    this.frames = Math.max(1, Math.floor(numberIn(tags, TAGS.frames) ?? 1));
    if (this.pixels.dataOffset + this.pixels.length > tags.byteArray.length)
      throw damaged("its pixels are cut short");
  }

  /** In order, from 1. */
  framesFor(file: ImageFile): number[] {
    if (file.frames) return file.frames.filter((frame) => frame <= this.frames).sort((a, b) => a - b);
    const step = frameStep(this.frames, this.rate(), file);
    return Array.from({ length: Math.ceil(this.frames / step) }, (_, taken) => 1 + taken * step);
  }

  async picture(frame: number): Promise<Picture> {
    try {
      const levels = await this.syntax.decode(this.bytesOf(frame - 1), this.layout);
      return render(levels, this.layout, this.tags, frame - 1);
    } catch (error) {
      // The libraries' own messages may quote the file.
      throw error instanceof InputError ? error : damaged("not all of its pixels can be decoded");
    }
  }

  /** Frames a second, if it is a film. */
  private rate(): number | undefined {
    const { tags } = this;
    // In the list of times between frames, the first is always 0.
    const milliseconds = numberIn(tags, TAGS.frameTime) || numberIn(tags, TAGS.frameTimes, 1);
    return milliseconds
      ? 1000 / milliseconds
      : numberIn(tags, TAGS.cineRate) || numberIn(tags, TAGS.displayRate);
  }

  private bytesOf(index: number): Uint8Array {
    const { tags, pixels, frames, layout } = this;
    if (this.syntax.compressed !== Boolean(pixels.encapsulatedPixelData))
      throw damaged("its pixels are not stored as its transfer syntax says");
    if (pixels.fragments) {
      const { fragments, basicOffsetTable = [] } = pixels;
      if (frames === 1)
        return parser.readEncapsulatedPixelDataFromFragments(tags, pixels, 0, fragments.length);
      if (fragments.length === frames)
        return parser.readEncapsulatedPixelDataFromFragments(tags, pixels, index);
      const offsets =
        basicOffsetTable.length > 0 ? basicOffsetTable : parser.createJPEGBasicOffsetTable(tags, pixels);
      if (offsets.length !== frames) throw damaged("some of its frames are missing");
      return parser.readEncapsulatedImageFrame(tags, pixels, index, offsets);
    }
    const { width, height, channels, colours, bitsAllocated } = layout;
    const length = (width * height * (colours === "YBR_FULL_422" ? 2 : channels) * bitsAllocated) / 8;
    if (frames * length > pixels.length) throw damaged("its pixels are cut short");
    // Big-endian files swap the bytes of each value, and of each pair of 8-bit values that are stored as words.
    const swap = this.syntax.bigEndian ? Math.max(bitsAllocated / 8, pixels.vr === "OW" ? 2 : 1) - 1 : 0;
    const stored = tags.byteArray.subarray(pixels.dataOffset);
    if (swap === 0) return stored.subarray(index * length, (index + 1) * length);
    return new Uint8Array(length).map((_, at) => stored[(index * length + at) ^ swap]);
  }
}

/** From the file's own header, which is stored the same way in every syntax. The library's types leave this call out. */
function statedSyntax(bytes: Uint8Array): string {
  const { readPart10Header } = parser as unknown as { readPart10Header: (bytes: Uint8Array) => DataSet };
  try {
    return readPart10Header(bytes).string(TAGS.transferSyntax) ?? "";
  } catch {
    throw damaged("its DICOM header is cut short");
  }
}

function parsed(bytes: Uint8Array, syntaxId: string): DataSet {
  const inflater = (all: Uint8Array, start: number): Buffer =>
    inflateRawSync(all.subarray(start), { maxOutputLength: MOST_INFLATED_BYTES });
  try {
    return parser.parseDicom(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), { inflater });
  } catch {
    throw damaged(`its DICOM tags are cut short, or are not in its transfer syntax, ${syntaxId}`);
  }
}

function layoutOf(tags: DataSet): Layout {
  const [width, height, channels, bitsAllocated] = [
    TAGS.width,
    TAGS.height,
    TAGS.channels,
    TAGS.bitsAllocated,
  ].map((tag) => tags.uint16(tag));
  if (!width || !height || !channels || !bitsAllocated)
    throw damaged("it does not give the size of its pixels");
  refuseIfHuge(width, height);
  if (![8, 16, 32].includes(bitsAllocated)) throw unreadable(`${bitsAllocated}-bit values`);
  const colours = tags.string(TAGS.colours) as Layout["colours"];
  if (COLOURS[colours] !== channels) throw unreadable("a rare photometric interpretation");
  return {
    width,
    height,
    channels,
    colours,
    bitsAllocated,
    bitsStored: Math.min(bitsAllocated, tags.uint16(TAGS.bitsStored) || bitsAllocated),
    signed: tags.uint16(TAGS.signed) === 1,
    planar: tags.uint16(TAGS.planar) === 1,
  };
}
