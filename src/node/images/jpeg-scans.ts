// libjpeg warns both of harmless oddities and of pixels that it made up. libvips cannot tell which it was, and
// misses a warning in the last rows. So the scans are walked here first: one that ends early refuses the file, and
// the oddities are taken out, so that any warning that is left can refuse it too.
import {
  type FrameHeader,
  frameHeaderOf,
  isRestart,
  MARK,
  MARKERS,
  partsOf,
  segmentsOf,
  uint16At,
} from "../../data/images/jpeg-segments.js";
import { damaged } from "../../data/images/refusals.js";

/** The frame markers of files that code each block once and whole, as cameras do. */
const SEQUENTIAL = [0xc0, 0xc1];
const LAST_COEFFICIENT = 63;
const LONGEST_CODE = 16;

/** A Huffman table. For any 16 bits, the code that they start with: its length in the high byte, its symbol in the low. */
type Codes = Uint16Array;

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

function readTables(body: Uint8Array, tables: Map<number, Codes>): void {
  for (let at = 0; at + LONGEST_CODE < body.length;) {
    const codes = new Uint16Array(1 << LONGEST_CODE);
    tables.set(body[at], codes);
    const counts = body.subarray(at + 1, (at += 1 + LONGEST_CODE));
    let next = 0;
    for (let length = 1; length <= LONGEST_CODE; length++) {
      for (let left = counts[length - 1]; left > 0; left--)
        codes.fill((length << 8) | body[at++], next, (next += 1 << (LONGEST_CODE - length)));
    }
  }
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
    let end = data.indexOf(MARK, start);
    while (end >= 0 && !isRestart(data[end + 1])) end = data.indexOf(MARK, end + 1);
    if (end < 0) end = data.length;
    const bits = new Bits(data.subarray(start, end));
    for (let unit = Math.min(left, restartInterval); unit > 0; unit--)
      for (const codes of blocks)
        if (!bits.skipBlock(codes[0], codes[1])) throw damaged("not all of its pixels can be decoded");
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

/** The coded bits of one restart interval. */
class Bits {
  /** The bytes, less the zero that follows each 0xff to tell it from a marker, and with room to look past the end. */
  private readonly plain: Uint8Array;
  private readonly length: number;
  private at = 0;

  constructor(bytes: Uint8Array) {
    this.plain = new Uint8Array(bytes.length + 3);
    let length = 0;
    for (let from = 0; from < bytes.length; from += bytes[from] === MARK ? 2 : 1)
      this.plain[length++] = bytes[from];
    this.length = 8 * length;
  }

  /** Reads past one block. False if the bits run out or make no sense. */
  skipBlock(first: Codes, others: Codes): boolean {
    const { plain } = this;
    for (let coefficient = 0; coefficient <= LAST_COEFFICIENT; coefficient++) {
      const byte = this.at >> 3;
      const ahead = ((plain[byte] << 16) | (plain[byte + 1] << 8) | plain[byte + 2]) >> (8 - (this.at & 7));
      const code = (coefficient === 0 ? first : others)[ahead & 0xffff];
      // A symbol is a run of zeros, and the length of the value that follows the code.
      const zeros = (code >> 4) & 15;
      const valueLength = code & 15;
      this.at += (code >> 8) + valueLength;
      if (code === 0 || this.at > this.length) return false;
      if (coefficient > 0 && valueLength === 0 && zeros < 15) break;
      coefficient += zeros;
    }
    return true;
  }

  /** As they stand in the file. */
  bytesUsed(): number {
    const used = Math.ceil(this.at / 8);
    let marks = 0;
    for (let at = 0; at < used; at++) if (this.plain[at] === MARK) marks++;
    return used + marks;
  }
}
