// The structure of a JPEG file, which its lossless and JPEG-LS forms share.
import { damaged } from "./refusals.js";

export interface Segment {
  marker: number;
  body: Uint8Array;
  /** The coded pixels that follow a scan's header. */
  data?: Uint8Array;
}

export const MARK = 0xff;
export const MARKERS = {
  huffmanTables: 0xc4,
  start: 0xd8,
  end: 0xd9,
  scan: 0xda,
  restartInterval: 0xdd,
  jfif: 0xe0,
  exif: 0xe1,
  profile: 0xe2,
  adobe: 0xee,
};
const FRAME_MARKERS = [0xc0, 0xc1, 0xc2, 0xc3, 0xc9, 0xca, 0xcb, 0xf7];

export function isJpeg(bytes: Uint8Array): boolean {
  return bytes[0] === MARK && bytes[1] === MARKERS.start && bytes[2] === MARK;
}

export function isRestart(marker: number): boolean {
  return marker >= 0xd0 && marker <= 0xd7;
}

export function uint16At(bytes: Uint8Array, at: number): number {
  return 256 * bytes[at] + bytes[at + 1];
}

/** All that lies between the start and end markers. Padding between segments, which some cameras write, is dropped. */
export function segmentsOf(bytes: Uint8Array): Segment[] {
  const segments: Segment[] = [];
  for (let at = nextMarker(bytes, 2); bytes[at + 1] !== MARKERS.end;) {
    const marker = bytes[at + 1];
    const end = at + 2 + Math.max(2, uint16At(bytes, at + 2));
    const next = nextMarker(bytes, end);
    const data = marker === MARKERS.scan ? bytes.subarray(end, next) : undefined;
    segments.push({ marker, body: bytes.subarray(at + 4, end), data });
    at = next;
  }
  return segments;
}

function nextMarker(bytes: Uint8Array, from: number): number {
  for (let at = bytes.indexOf(MARK, from || bytes.length); at >= 0; at = bytes.indexOf(MARK, at + 1)) {
    const marker = bytes[at + 1];
    if (marker >= 0xc0 && marker !== MARK && !isRestart(marker)) return at;
  }
  throw damaged("it is cut short");
}

/** The parts of a file that holds these segments. */
export function partsOf(segments: Segment[]): Uint8Array[] {
  const parts = segments.flatMap(({ marker, body, data = new Uint8Array() }) => {
    const length = body.length + 2;
    return [Uint8Array.of(MARK, marker, length >> 8, length), body, data];
  });
  return [Uint8Array.of(MARK, MARKERS.start), ...parts, Uint8Array.of(MARK, MARKERS.end)];
}

export function joined(parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

/**
 * For a JPEG whose container says that it holds red, green and blue. One that does not say what its channels are is
 * taken for luma and chroma, so it gets an Adobe segment that says otherwise.
 */
export function asRgb(segments: Segment[]): Segment[] {
  if (segments.some(({ marker }) => marker === MARKERS.jfif || marker === MARKERS.adobe)) return segments;
  return [{ marker: MARKERS.adobe, body: new TextEncoder().encode("Adobe\0\x64\0\0\0\0\0") }, ...segments];
}

export interface FrameHeader {
  marker: number;
  precision: number;
  width: number;
  height: number;
  /** Each channel's id, and how many blocks of it lie across and down in one unit of the picture. */
  channels: { id: number; across: number; down: number }[];
}

export function frameHeaderOf(segments: Segment[]): FrameHeader {
  const frame = segments.find(({ marker }) => FRAME_MARKERS.includes(marker));
  if (!frame) throw damaged("it has no frame header");
  const { marker, body } = frame;
  const channels = Array.from({ length: body[5] }, (_, channel) => {
    const [id, sampling] = body.subarray(6 + 3 * channel);
    return { id, across: sampling >> 4, down: sampling & 15 };
  });
  return { marker, precision: body[0], height: uint16At(body, 1), width: uint16At(body, 3), channels };
}
