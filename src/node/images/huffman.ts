// The Huffman coding that ordinary and lossless JPEG share.
import { isRestart, MARK } from "../../data/images/jpeg-segments.js";

const LONGEST_CODE = 16;

/** A Huffman table. For any 16 bits, the code that they start with: its length in the high byte, its symbol in the low. */
export type Codes = Uint16Array;

export function readTables(body: Uint8Array, tables: Map<number, Codes>): void {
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

/** Where the restart interval that starts here ends: at the next restart marker, or with the scan. */
export function intervalEnd(data: Uint8Array, start: number): number {
  let end = data.indexOf(MARK, start);
  while (end >= 0 && !isRestart(data[end + 1])) end = data.indexOf(MARK, end + 1);
  return end < 0 ? data.length : end;
}

/** The coded bits of one restart interval. */
export class Bits {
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

  /** The next 16 bits. */
  ahead(): number {
    const { plain, at } = this;
    const byte = at >>> 3;
    return (((plain[byte] << 16) | (plain[byte + 1] << 8) | plain[byte + 2]) >> (8 - (at & 7))) & 0xffff;
  }

  /** False if there were not so many. */
  skip(count: number): boolean {
    this.at += count;
    return this.at <= this.length;
  }

  /** As they stand in the file. */
  bytesUsed(): number {
    const used = Math.ceil(this.at / 8);
    let marks = 0;
    for (let at = 0; at < used; at++) if (this.plain[at] === MARK) marks++;
    return used + marks;
  }
}
