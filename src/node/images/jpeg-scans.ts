// libjpeg warns both of harmless oddities and of pixels that it made up. libvips cannot tell which it was, and
// misses a warning in the last rows. So the scans are walked here first: one that ends early refuses the file, and
// the oddities are taken out, so that any warning that is left can refuse it too. No library is used for
// this, because decoders give pixels and not the place where a scan's last block ends, which is what is needed.
import {
  type FrameHeader,
  frameHeaderOf,
  MARKERS,
  partsOf,
  segmentsOf,
  uint16At,
} from "../../data/images/jpeg-segments.js";
import { damaged } from "../../data/images/refusals.js";
import { Bits, type Codes, intervalEnd, readTables } from "./huffman.js";

/** The frame markers of files that code each block once and whole, as cameras do. */
const SEQUENTIAL = [0xc0, 0xc1];
const LAST_COEFFICIENT = 63;

/** The same picture with no padding between or after its parts, and with the header values that the standard asks. */
export function withoutOddities(bytes: Uint8Array): Buffer {
  const segments = segmentsOf(new Uint8Array(bytes));
  const frame = frameHeaderOf(segments);
  const tables = new Map<number, Codes>();
  let restartInterval = Infinity;
  for (const segment of segments) {
    const { marker, body } = segment;
    if (marker === MARKERS.jfif && String.fromCharCode(...body.subarray(0, 4)) === "JFIF") body[5] = 1;
    if (marker === MARKERS.huffmanTables) readTables(body, tables);
    if (marker === MARKERS.restartInterval) restartInterval = uint16At(body, 0) || Infinity;
    if (marker === MARKERS.scan && SEQUENTIAL.includes(frame.marker) && body.length > 3) {
      // A sequential scan holds every coefficient, whatever its header says.
      body.set([0, LAST_COEFFICIENT, 0], body.length - 3);
      segment.data = withoutPadding(body, segment.data!, frame, tables, restartInterval);
    }
  }
  return Buffer.concat(partsOf(segments));
}

/** Cuts each restart interval where its last block ends. */
function withoutPadding(
  header: Uint8Array,
  data: Uint8Array,
  frame: FrameHeader,
  tables: Map<number, Codes>,
  restartInterval: number,
): Uint8Array {
  const { units, blocks } = layoutOf(header, frame, tables);
  // A frame from a webcam may leave out its tables, which libjpeg knows.
  if (blocks.flat().some((codes) => !codes)) return data;
  const parts: Uint8Array[] = [];
  for (let [start, left] = [0, units]; left > 0; left -= restartInterval) {
    const end = intervalEnd(data, start);
    const bits = new Bits(data.subarray(start, end));
    for (let unit = Math.min(left, restartInterval); unit > 0; unit--)
      for (const codes of blocks)
        if (!skipBlock(bits, codes[0], codes[1])) throw damaged("not all of its pixels can be decoded");
    parts.push(data.subarray(start, start + bits.bytesUsed()));
    if (left > restartInterval) parts.push(data.subarray(end, end + 2));
    start = end + 2;
  }
  return Buffer.concat(parts);
}

/** How many units a scan has, and for each block of a unit the tables of its first coefficient and of the others. */
function layoutOf(
  header: Uint8Array,
  { width, height, channels }: FrameHeader,
  tables: Map<number, Codes>,
): { units: number; blocks: Codes[][] } {
  const scanned = Array.from({ length: header[0] }, (_, at) => {
    const [id, chosen] = header.subarray(1 + 2 * at);
    const { across = 1, down = 1 } = channels.find((channel) => channel.id === id) ?? {};
    return {
      across,
      down,
      codes: [chosen >> 4, 16 + (chosen & 15)].map((key) => tables.get(key)!),
    };
  });
  // A channel that is scanned alone has one block to a unit.
  const [alone] = scanned.length === 1 ? scanned : [];
  const along = (length: number, side: "across" | "down"): number =>
    Math.ceil(
      (length * (alone?.[side] ?? 1)) / (8 * Math.max(1, ...channels.map((channel) => channel[side]))),
    );
  return {
    units: along(width, "across") * along(height, "down"),
    blocks: scanned.flatMap(({ across, down, codes }) =>
      Array<Codes[]>(alone ? 1 : across * down).fill(codes),
    ),
  };
}

/** Reads past one block. False if the bits run out or make no sense. */
function skipBlock(bits: Bits, first: Codes, others: Codes): boolean {
  for (let coefficient = 0; coefficient <= LAST_COEFFICIENT; coefficient++) {
    const code = (coefficient === 0 ? first : others)[bits.ahead()];
    // A symbol is a run of zeros, and the length of the value that follows the code.
    const zeros = (code >> 4) & 15;
    const valueLength = code & 15;
    if (code === 0 || !bits.skip((code >> 8) + valueLength)) return false;
    if (coefficient > 0 && valueLength === 0 && zeros < 15) break;
    coefficient += zeros;
  }
  return true;
}
