// The four unrelated kinds of JPEG that DICOM uses.
import { createRequire } from "node:module";
import {
  frameHeaderOf,
  MARK,
  MARKERS,
  partsOf,
  segmentsOf,
  uint16At,
} from "../../../data/images/jpeg-segments.js";
import { damaged } from "../../../data/images/refusals.js";
import { decodeStill } from "../decode-still.js";
import { interleaved, type Layout, type Levels, unreadable, valuesOf } from "./layout.js";
import { losslessValues } from "./lossless-jpeg.js";

// These libraries bring no types, and each is loaded only when a file needs it.
const require = createRequire(import.meta.url);

interface WasmDecoder {
  getEncodedBuffer(length: number): Uint8Array;
  decode(): void;
  getDecodedBuffer(): Uint8Array;
  getFrameInfo(): { bitsPerSample: number };
  getInterleaveMode?(): number;
  delete(): void;
}

/** An Adobe segment which says that the channels are red, green and blue as they stand. */
const ALREADY_RGB = { marker: MARKERS.adobe, body: Buffer.from("Adobe\0\x64\0\0\0\0\0", "latin1") };

/** The DICOM header's size has been judged against the limit. A codec must not be handed a larger one. */
function checkSize(coded: { width: number; height: number; channels: number }, layout: Layout): void {
  if (coded.width === layout.width && coded.height === layout.height && coded.channels === layout.channels)
    return;
  throw damaged("its compressed pixels do not have the size that its header gives");
}

export async function decodeJpeg(frame: Uint8Array, layout: Layout): Promise<Levels> {
  const segments = segmentsOf(frame).filter(({ marker }) => marker !== MARKERS.exif);
  const header = frameHeaderOf(segments);
  if (header.precision !== 8)
    throw unreadable(
      `${header.precision}-bit pixels in the transfer syntax JPEG Extended (1.2.840.10008.1.2.4.51)`,
    );
  checkSize({ ...header, channels: header.channels.length }, layout);
  // A JPEG that does not say what its channels are is taken for luma and chroma, unless it is told.
  const saysItsColours = segments.some(({ marker }) => marker === MARKERS.jfif || marker === MARKERS.adobe);
  if (layout.colours === "RGB" && !saysItsColours) segments.unshift(ALREADY_RGB);
  const { pixels } = (await decodeStill(Buffer.concat(partsOf(segments)))).picture;
  return { values: pixels.filter((_, at) => at % 4 < layout.channels), isRgb: true };
}

export function decodeLosslessJpeg(frame: Uint8Array, layout: Layout): Levels {
  const segments = segmentsOf(frame);
  const header = frameHeaderOf(segments);
  checkSize({ ...header, channels: header.channels.length }, layout);
  return { values: losslessValues(segments, header) };
}

export async function decodeJpegLs(frame: Uint8Array, layout: Layout): Promise<Levels> {
  const header = frameHeaderOf(segmentsOf(frame));
  checkSize({ ...header, channels: header.channels.length }, layout);
  return decodeInWasm("@cornerstonejs/codec-charls/decodewasmjs", "JpegLSDecoder", frame, layout);
}

export async function decodeJpeg2000(frame: Uint8Array, layout: Layout): Promise<Levels> {
  const bytes = Buffer.from(frame.buffer, frame.byteOffset, frame.length);
  // The code stream, which a JP2 file wraps, opens with the far corner of the picture and then the near one.
  const start = bytes.indexOf(Uint8Array.of(MARK, 0x4f, MARK, 0x51));
  const [right, bottom, left, top] = [8, 12, 16, 20].map((at) => bytes.readUInt32BE(start + at));
  checkSize({ width: right - left, height: bottom - top, channels: bytes.readUInt16BE(start + 40) }, layout);
  if (!reachesItsEnd(bytes, start + 2)) throw damaged("its pixels are cut short");
  return decodeInWasm("@cornerstonejs/codec-openjpeg/decodewasmjs", "J2KDecoder", frame, layout);
}

/** OpenJPEG would blur over what is missing. Each segment and tile gives its length, and so leads to the next. */
function reachesItsEnd(bytes: Buffer, from: number): boolean {
  const TILE = 0x90;
  for (let at = from; bytes[at] === MARK;) {
    if (bytes[at + 1] === MARKERS.end) return true;
    const length = bytes[at + 1] === TILE ? bytes.readUInt32BE(at + 6) : 2 + uint16At(bytes, at + 2);
    // The last tile may leave its length out.
    if (length === 0) return bytes.includes(Buffer.of(MARK, MARKERS.end), at);
    at += length;
  }
  return false;
}

type WasmModule = Record<string, new () => WasmDecoder>;
const modules = new Map<string, Promise<WasmModule>>();
/** OpenJPEG tells of an error only by printing it. Decoding never pauses, so this is the latest frame's. */
let printedAnError = false;

async function decodeInWasm(
  library: string,
  name: string,
  frame: Uint8Array,
  layout: Layout,
): Promise<Levels> {
  if (!modules.has(library)) {
    const print = (line: string): boolean => (printedAnError ||= line.includes("[ERROR]"));
    modules.set(
      library,
      (require(library) as (settings: object) => Promise<WasmModule>)({ print, printErr: print }),
    );
  }
  const decoder = new (await modules.get(library)!)[name]();
  try {
    printedAnError = false;
    decoder.getEncodedBuffer(frame.length).set(frame);
    decoder.decode();
    const bits = decoder.getFrameInfo().bitsPerSample;
    const values = valuesOf(decoder.getDecodedBuffer(), bits);
    if (printedAnError || values.length !== layout.width * layout.height * layout.channels)
      throw damaged("not all of its pixels can be decoded");
    return {
      values: decoder.getInterleaveMode?.() === 0 ? interleaved(values, layout.channels) : values,
      bits,
    };
  } finally {
    decoder.delete();
  }
}
