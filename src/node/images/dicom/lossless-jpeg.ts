// Lossless JPEG (ITU-T T.81, annex H). Each value is coded as its difference from a guess made of its neighbours.
import { type FrameHeader, MARKERS, type Segment, uint16At } from "../../../data/images/jpeg-segments.js";
import { damaged } from "../../../data/images/refusals.js";
import { Bits, type Codes, intervalEnd, readTables } from "../huffman.js";
import { unreadable } from "./layout.js";

const LOSSLESS_HUFFMAN = 0xc3;

type Predictor = (left: number, above: number, aboveLeft: number) => number;

/** By the number in a scan's header, from 1. */
const PREDICTORS: Predictor[] = [
  (left) => left,
  (_, above) => above,
  (_, __, aboveLeft) => aboveLeft,
  (left, above, aboveLeft) => left + above - aboveLeft,
  (left, above, aboveLeft) => left + ((above - aboveLeft) >> 1),
  (left, above, aboveLeft) => above + ((left - aboveLeft) >> 1),
  (left, above) => (left + above) >> 1,
];

/** Pixel by pixel. */
export function losslessValues(segments: Segment[], frame: FrameHeader): Uint16Array {
  const { marker, width, height, channels } = frame;
  const isSubsampled = channels.length > 1 && channels.some(({ across, down }) => across * down > 1);
  if (marker !== LOSSLESS_HUFFMAN || isSubsampled)
    throw unreadable("a rare form of the transfer syntax JPEG Lossless");
  const values = new Uint16Array(width * height * channels.length);
  const tables = new Map<number, Codes>();
  let [restartInterval, channelsRead] = [0, 0];
  for (const segment of segments) {
    const { marker, body } = segment;
    if (marker === MARKERS.huffmanTables) readTables(body, tables);
    if (marker === MARKERS.restartInterval) restartInterval = uint16At(body, 0);
    if (marker !== MARKERS.scan) continue;
    const scanned = Array.from({ length: body[0] }, (_, at) => ({
      // Scans keep the channels' order, which is surer than their ids: some writers give all the same one.
      channel: channelsRead++,
      codes: tables.get(body[2 + 2 * at] >> 4)!,
    }));
    decodeScan(segment, scanned, restartInterval || width * height, frame, values);
  }
  if (channelsRead !== channels.length) throw damaged("its pixels are cut short");
  return values;
}

function decodeScan(
  { body, data = new Uint8Array() }: Segment,
  scanned: { channel: number; codes: Codes }[],
  restartInterval: number,
  { width, height, precision, channels: { length: channels } }: FrameHeader,
  values: Uint16Array,
): void {
  const predict = PREDICTORS[body.at(-3)! - 1];
  const droppedBits = body.at(-1)! & 15;
  const row = width * channels;
  for (let [first, start] = [0, 0]; first < width * height; first += restartInterval) {
    const end = intervalEnd(data, start);
    const bits = new Bits(data.subarray(start, end));
    start = end + 2;
    for (let pixel = first; pixel < Math.min(first + restartInterval, width * height); pixel++) {
      for (const { channel, codes } of scanned) {
        const at = pixel * channels + channel;
        let guess: number;
        if (pixel === first) guess = 1 << (precision - droppedBits - 1);
        else if (pixel % width === 0) guess = values[at - row];
        else if (pixel < first + width) guess = values[at - channels];
        else guess = predict(values[at - channels], values[at - row], values[at - row - channels]);
        values[at] = guess + nextDifference(bits, codes);
      }
    }
  }
  if (droppedBits === 0) return;
  for (const { channel } of scanned)
    for (let at = channel; at < values.length; at += channels) values[at] <<= droppedBits;
}

/** A code says how many bits the difference has, and they follow it. The lower half of their range is negative. */
function nextDifference(bits: Bits, codes: Codes): number {
  const code = codes[bits.ahead()];
  const size = code & 0xff;
  if (code === 0 || size > 16 || !bits.skip(code >> 8)) throw damaged("not all of its pixels can be decoded");
  // Only one difference takes 16 bits, so they are not written.
  if (size === 16) return 2 ** 15;
  const value = bits.ahead() >> (16 - size);
  if (!bits.skip(size)) throw damaged("its pixels are cut short");
  return value < (1 << size) >> 1 ? value - (1 << size) + 1 : value;
}
