// The structure of a JPEG 2000 code stream, which DICOM files and slides both hold.
import { MARK, MARKERS, uint16At } from "./jpeg-segments.js";
import { damaged } from "./refusals.js";

export interface Jpeg2000Header {
  width: number;
  height: number;
  /** How many pixels lie along one of each channel's values. */
  channels: { across: number; down: number }[];
  /** Whether the encoder turned RGB into luma and chroma itself, so that the decoder turns them back. */
  transformsColours: boolean;
}

const [START, SIZE, CODING_STYLE, TILE] = [0x4f, 0x51, 0x52, 0x90];

/** Refuses a stream that is cut short, since OpenJPEG would blur over what is missing. */
export function jpeg2000Header(bytes: Uint8Array): Jpeg2000Header {
  const uint32At = (at: number): number => 2 ** 16 * uint16At(bytes, at) + uint16At(bytes, at + 2);
  const isMarker = (at: number, marker: number): boolean => bytes[at] === MARK && bytes[at + 1] === marker;
  // A JP2 file wraps the stream in boxes of its own.
  const start = bytes.findIndex((_, at) => isMarker(at, START) && isMarker(at + 2, SIZE));
  let transformsColours = false;
  // Each segment and tile gives its length, and so leads to the next. The last tile may leave its length out.
  for (let at = start + 2; !isMarker(at, MARKERS.end);) {
    if (start < 0 || bytes[at] !== MARK) throw damaged("its pixels are cut short");
    if (isMarker(at, CODING_STYLE)) transformsColours = bytes[at + 8] === 1;
    const length = isMarker(at, TILE) ? uint32At(at + 6) : 2 + uint16At(bytes, at + 2);
    at = length === 0 ? bytes.findLastIndex((_, end) => end > at && isMarker(end, MARKERS.end)) : at + length;
  }
  const [right, bottom, left, top] = [8, 12, 16, 20].map((at) => uint32At(start + at));
  const channels = Array.from({ length: uint16At(bytes, start + 40) }, (_, channel) => {
    const [across, down] = bytes.subarray(start + 43 + 3 * channel);
    return { across, down };
  });
  return { width: right - left, height: bottom - top, channels, transformsColours };
}

export function isSubsampled({ channels }: Jpeg2000Header): boolean {
  return channels.some(({ across }) => across > 1);
}
