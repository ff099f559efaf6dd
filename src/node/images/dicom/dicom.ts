// A DICOM file's pictures, with the palette or the window applied.
import type { Picture } from "../../../data/dataset.js";
import { damaged } from "../../../data/images/refusals.js";
import { steadyTiming, type Timing, timingOf } from "../../../data/images/series.js";
import { InputError } from "../../../errors.js";
import { type DataSet, type Element, fragmentsOf } from "./data-set.js";
import { type Layout, layoutOf, unreadable } from "./layout.js";
import { render } from "./render.js";
import { type Syntax, syntaxOf, uncompressedLength } from "./syntaxes.js";
import { TAGS } from "./tags.js";

/** How a JPEG, a JPEG 2000 code stream and a JP2 file open. */
const FRAME_OPENING = /^(ffd8ff|ff4fff51|0000000c6a50)/;

export class Dicom {
  readonly frames: number;
  private readonly pixels: Element;
  private readonly syntax: Syntax;
  private readonly layout: Layout;
  private compressedFrames?: Buffer[][];

  /** Judges the header, before any pixel is decoded. */
  constructor(
    private readonly tags: DataSet,
    syntaxId: string,
  ) {
    this.syntax = syntaxOf(syntaxId);
    this.pixels = pixelsOf(tags);
    this.layout = layoutOf(tags);
    this.frames = Math.max(1, Math.floor(tags.number(TAGS.frames) ?? 1));
  }

  /** Undefined unless it is a film. */
  timing(): Timing | undefined {
    const { tags, frames } = this;
    const rate = frameRateOf(tags);
    // Each is the time since the frame before, so the first is 0.
    const gaps = tags.numbers(TAGS.frameTimes).slice(1);
    if (gaps.length === frames - 1 && gaps.some((gap) => gap > 0)) return { ...timingOf([...gaps, 0]), rate };
    if (!rate) return undefined;
    // Each frame's time takes memory, so the count must be one that the file could hold.
    if (8 * frames > tags.bytes.length) throw damaged("some of its frames are missing");
    return steadyTiming(frames, rate);
  }

  async picture(frame: number): Promise<Picture> {
    try {
      const bytes = this.syntax.compressed ? this.compressed(frame - 1) : this.uncompressed(frame - 1);
      return render(await this.syntax.decode(bytes, this.layout), this.layout, this.tags, frame - 1);
    } catch (error) {
      if (/out of memory|allocation failed/i.test(String(error)))
        throw new Error("There is not enough memory to decode a DICOM file.", { cause: error });
      // The libraries' own messages may quote the file.
      throw error instanceof InputError ? error : damaged("not all of its pixels can be decoded");
    }
  }

  private compressed(index: number): Uint8Array {
    this.compressedFrames ??= this.fragmentsByFrame();
    if (this.compressedFrames.length !== this.frames) throw damaged("some of its frames are missing");
    return Buffer.concat(this.compressedFrames[index]);
  }

  /** A frame may be split into several fragments. The table of offsets is often empty, so its own opening tells. */
  private fragmentsByFrame(): Buffer[][] {
    const read = (at: number, length: number): Buffer => this.tags.bytes.subarray(at, at + length);
    const fragments = fragmentsOf(this.pixels, this.tags.bytes.length, read);
    const frames: Buffer[][] = [];
    for (const { at, length } of fragments) {
      const opensFrame =
        this.frames > 1 &&
        (fragments.length === this.frames || FRAME_OPENING.test(read(at, 6).toString("hex")));
      if (opensFrame || frames.length === 0) frames.push([]);
      frames.at(-1)!.push(read(at, length));
    }
    return frames;
  }

  private uncompressed(index: number): Uint8Array {
    const { tags, pixels, frames, layout } = this;
    if (pixels.length === undefined) throw damaged("its pixels are not stored as its transfer syntax says");
    const [stored, length] = [tags.value(TAGS.pixels), uncompressedLength(layout)];
    if (frames * length > stored.length) throw damaged("its pixels are cut short");
    if (!tags.encoding.bigEndian) return stored.subarray(index * length, (index + 1) * length);
    // Big-endian files swap the bytes of each value, and of each pair of 8-bit values that are stored as words.
    const swap = Math.max(layout.bitsAllocated / 8, pixels.vr === "OW" ? 2 : 1) - 1;
    return new Uint8Array(length).map((_, at) => stored[(index * length + at) ^ swap]);
  }
}

export function pixelsOf({ elements }: DataSet): Element {
  const pixels = elements.get(TAGS.pixels);
  if (pixels) return pixels;
  if (elements.has(TAGS.floatPixels) || elements.has(TAGS.doublePixels))
    throw unreadable("floating-point values");
  throw new InputError("is a DICOM file with no image, such as a report or a plan. Leave it out.");
}

/** The frames a second that a film states. */
export function frameRateOf(tags: DataSet): number | undefined {
  const milliseconds = tags.number(TAGS.frameTime) || tags.numbers(TAGS.frameTimes)[1];
  const rate = milliseconds
    ? 1000 / milliseconds
    : tags.number(TAGS.cineRate) || tags.number(TAGS.displayRate);
  return rate && rate > 0 ? rate : undefined;
}
