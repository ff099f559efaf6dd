// The transfer syntaxes: how a DICOM file's pixels are stored.
import { damaged } from "../../../data/images/refusals.js";
import { decodeJpeg, decodeJpeg2000, decodeJpegLs, decodeLosslessJpeg } from "./jpeg-codecs.js";
import { interleaved, type Layout, type Levels, unreadable, valuesOf } from "./layout.js";

export interface Syntax {
  compressed: boolean;
  decode(this: void, frame: Uint8Array, layout: Layout): Levels | Promise<Levels>;
}

const STANDARD = "1.2.840.10008.1.2";
const plain = { compressed: false, decode: decodeUncompressed };
const by = (decode: Syntax["decode"]): Syntax => ({ compressed: true, decode });

/** By what follows the standard's root in their ids. */
const SYNTAXES: Record<string, Syntax> = {
  "": plain,
  ".1": plain,
  ".1.98": by(decodeUncompressed),
  ".1.99": plain,
  ".2": plain,
  ".5": by(decodeRunLengths),
  ".4.50": by(decodeJpeg),
  ".4.51": by(decodeJpeg),
  ".4.57": by(decodeLosslessJpeg),
  ".4.70": by(decodeLosslessJpeg),
  ".4.80": by(decodeJpegLs),
  ".4.81": by(decodeJpegLs),
  ".4.90": by(decodeJpeg2000),
  ".4.91": by(decodeJpeg2000),
};

const REFUSED: [RegExp, string][] = [
  [/^\.4\.(5\d|6[0-6])$/, "a retired JPEG process"],
  [/^\.4\.9[23]$/, "JPEG 2000 Part 2"],
  [/^\.4\.(9[45]|20[45])$/, "JPIP"],
  [/^\.4\.11[0-2]$/, "JPEG XL"],
  [/^\.4\.20[1-3]$/, "High-Throughput JPEG 2000"],
];

/** MPEG-2, H.264 or HEVC. */
export function isVideoSyntax(id: string): boolean {
  return id.startsWith(STANDARD) && /^\.4\.10[0-8](\.1)?$/.test(id.slice(STANDARD.length));
}

export function syntaxOf(id: string): Syntax {
  if (!/^[\d.]{1,64}$/.test(id)) throw damaged("it names no transfer syntax");
  const ending = id.startsWith(STANDARD) ? id.slice(STANDARD.length) : "private";
  if (ending in SYNTAXES) return SYNTAXES[ending];
  const name = REFUSED.find(([pattern]) => pattern.test(ending))?.[1];
  throw unreadable(`the transfer syntax ${id}${name ? ` (${name})` : ""}`);
}

/** Of one frame, in bytes. */
export function uncompressedLength({ width, height, channels, colours, bitsAllocated }: Layout): number {
  return (width * height * (colours === "YBR_FULL_422" ? 2 : channels) * bitsAllocated) / 8;
}

function decodeUncompressed(frame: Uint8Array, layout: Layout): Levels {
  const { bitsAllocated, channels, colours, planar, width, height } = layout;
  const length = uncompressedLength(layout);
  if (frame.length < length) throw damaged("its pixels are cut short");
  const stored = valuesOf(frame.subarray(0, length), bitsAllocated);
  if (colours !== "YBR_FULL_422") return { values: planar ? interleaved(stored, channels) : stored };
  // Two pixels are stored as both lumas, and then the blue and red chroma that they share.
  const values = new Uint32Array(3 * width * height).map((_, at) => {
    const [pixel, channel] = [Math.floor(at / 3), at % 3];
    return stored[4 * (pixel >> 1) + (channel === 0 ? pixel % 2 : 1 + channel)];
  });
  return { values };
}

/** A header of offsets, and then one PackBits segment for each byte of each channel, the highest byte first. */
function decodeRunLengths(frame: Uint8Array, { width, height, channels, bitsAllocated }: Layout): Levels {
  const header = new DataView(frame.buffer, frame.byteOffset, frame.length);
  const size = bitsAllocated / 8;
  const segments = channels * size;
  if (header.getUint32(0, true) !== segments) throw damaged("its run lengths do not match its header");
  const startOf = (segment: number): number =>
    segment < segments ? header.getUint32(4 + 4 * segment, true) : frame.length;
  const bytes = new Uint8Array(width * height * segments);
  for (let segment = 0; segment < segments; segment++) {
    const runs = frame.subarray(startOf(segment), startOf(segment + 1));
    let target = segment + size - 1 - 2 * (segment % size);
    for (let at = 0; target < bytes.length;) {
      const code = runs[at++];
      const [count, taken] = code < 128 ? [code + 1, code + 1] : code > 128 ? [257 - code, 1] : [0, 0];
      if (at + taken > runs.length) throw damaged("its pixels are cut short");
      for (let done = 0; done < count; done++, target += segments) bytes[target] = runs[at + (done % taken)];
      at += taken;
    }
  }
  return { values: valuesOf(bytes, bitsAllocated) };
}
