// libjpeg warns both of harmless oddities and of pixels that it made up, and libvips keeps one warning's text for
// the whole process. So the text decides nothing: the oddities are taken out, and any warning left refuses the file.
import {
  type FrameHeader,
  frameHeaderOf,
  isRestart,
  MARK,
  MARKERS,
  partsOf,
  type Segment,
  segmentsOf,
  uint16At,
} from "../../data/images/jpeg-segments.js";

/** The frame markers of files that code each block once and whole, as cameras do. */
const SEQUENTIAL = [0xc0, 0xc1];
const LAST_COEFFICIENT = 63;
const LONGEST_CODE = 16;

/** A Huffman table: the symbol of each code, found at the code with a 1 in front of it, or -1. */
type Codes = Int16Array;

/** The same picture with no padding between or after its parts, and with the header values that the standard asks. */
export function withoutOddities(bytes: Uint8Array): Buffer {
  const segments = segmentsOf(Uint8Array.from(bytes));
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
      segment.data = withoutPadding(segment, frame, tables, restartInterval);
    }
  }
  return Buffer.concat(partsOf(segments));
}

function readTables(body: Uint8Array, tables: Map<number, Codes>): void {
  for (let at = 0; at + LONGEST_CODE < body.length;) {
    const codes = new Int16Array(2 << LONGEST_CODE).fill(-1);
    tables.set(body[at], codes);
    const counts = body.subarray(at + 1, (at += 1 + LONGEST_CODE));
    let code = 1;
    for (const count of counts) {
      code *= 2;
      for (let left = count; left > 0; left--) codes[code++] = body[at++];
    }
  }
}

/** Cuts each restart interval where its last block ends. One that is short or garbled is left for libjpeg to refuse. */
function withoutPadding(
  { body, data }: Segment,
  frame: FrameHeader,
  tables: Map<number, Codes>,
  restartInterval: number,
): Uint8Array {
  const { units, blocks } = layoutOf(body, frame, tables);
  const parts: Uint8Array[] = [];
  for (let [start, left] = [0, units]; start < data!.length; left -= restartInterval) {
    let end = start;
    while (end < data!.length && !(data![end] === MARK && isRestart(data![end + 1]))) end++;
    const bits = new Bits(data!.subarray(start, end));
    let isWhole = true;
    for (let unit = Math.min(left, restartInterval); unit > 0 && isWhole; unit--)
      isWhole = blocks.every(([first, others]) => skipBlock(bits, first, others));
    parts.push(data!.subarray(start, isWhole ? start + bits.bytesRead : end), data!.subarray(end, end + 2));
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
      codes: [chosen >> 4, 16 + (chosen & 15)].map((key) => tables.get(key) ?? new Int16Array()),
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
    const symbol = bits.symbol(coefficient === 0 ? first : others);
    if (symbol < 0) return false;
    if (symbol === 0 && coefficient > 0) break;
    // A symbol is a run of zeros and the length of the value after them.
    coefficient += symbol >> 4;
    for (let left = symbol & 15; left > 0; left--) bits.next();
    if (coefficient > LAST_COEFFICIENT) return false;
  }
  return !bits.ranOut;
}

class Bits {
  bytesRead = 0;
  private byte = 0;
  private left = 0;

  constructor(private readonly bytes: Uint8Array) {}

  get ranOut(): boolean {
    return this.bytesRead > this.bytes.length;
  }

  next(): number {
    if (this.left === 0) {
      this.byte = this.bytes[this.bytesRead];
      // A zero follows each 0xff, to tell it from a marker.
      this.bytesRead += this.byte === MARK ? 2 : 1;
      this.left = 8;
    }
    return (this.byte >> --this.left) & 1;
  }

  symbol(codes: Codes): number {
    for (let code = 2 + this.next(); code < codes.length; code = 2 * code + this.next())
      if (codes[code] >= 0) return codes[code];
    return -1;
  }
}
