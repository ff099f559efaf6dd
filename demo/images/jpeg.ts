import type { Picture } from "../../src/data/dataset.js";
import { damaged, refuseIfHuge } from "../../src/node/images/refusals.js";
import { commandLineOnly, decodeNatively } from "./native.js";

const MARK = 0xff;
const FRAME_MARKERS = [0xc0, 0xc1, 0xc2, 0xc3, 0xc9, 0xca, 0xcb];
const PROFILE_MARKER = 0xe2;
const SCAN_MARKER = 0xda;
const END = Buffer.from([MARK, 0xd9]);

/** Reads the headers first, since a browser would pad a short file and take memory for a huge one. */
export function decodeJpeg(bytes: Buffer): Promise<Picture> {
  let [isInk, hasProfile] = [false, false];
  for (const [marker, segment] of headersOf(bytes)) {
    if (marker === PROFILE_MARKER) hasProfile ||= segment.includes("ICC_PROFILE");
    if (!FRAME_MARKERS.includes(marker)) continue;
    refuseIfHuge(segment.readUInt16BE(3), segment.readUInt16BE(1));
    isInk = segment[5] === 4;
  }
  if (isInk && hasProfile) throw commandLineOnly("a CMYK JPEG with a colour profile");
  return decodeNatively(bytes);
}

function* headersOf(bytes: Buffer): Generator<[marker: number, segment: Buffer]> {
  for (let at = 2; at + 4 <= bytes.length;) {
    const marker = bytes[at + 1];
    if (bytes[at] !== MARK || marker === MARK || marker === 0) {
      // Some cameras pad between segments.
      at++;
    } else if (marker === SCAN_MARKER) {
      if (bytes.includes(END, at)) return;
      break;
    } else {
      const end = at + 2 + bytes.readUInt16BE(at + 2);
      if (end <= bytes.length) yield [marker, bytes.subarray(at + 4, end)];
      at = end;
    }
  }
  throw damaged("it is cut short");
}
