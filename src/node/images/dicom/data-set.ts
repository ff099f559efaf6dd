// The structure of a DICOM file (PS3.5, section 7), as writers really give it.
import { inflateRawSync } from "node:zlib";
import { dicomStart } from "../../../data/images/formats.js";
import { damaged } from "../../../data/images/refusals.js";
import { TAGS } from "./tags.js";

const ITEM = 0xfffe_e000;
const ITEM_END = 0xfffe_e00d;
const SEQUENCE_END = 0xfffe_e0dd;
const UNDEFINED_LENGTH = 0xffff_ffff;
const FILE_META_GROUP = 2;
/** The value representations whose length takes two bytes. All others take four, and so will any new one. */
const SHORT_VRS = new Set("AE AS AT CS DA DS DT FD FL IS LO LT PN SH SL SS ST TM UI UL US".split(" "));
const MOST_INFLATED_BYTES = 2 ** 30;

const SYNTAX_IDS = {
  plain: "1.2.840.10008.1.2",
  deflated: "1.2.840.10008.1.2.1.99",
  bigEndian: "1.2.840.10008.1.2.2",
};

interface Encoding {
  /** Whether each element names its value representation. */
  explicit: boolean;
  bigEndian: boolean;
}

export interface Element {
  vr?: string;
  /** Where its value starts. */
  at: number;
  /** Undefined where a delimiter ends it. */
  length?: number;
}

/** The elements of a file, or of one item of a sequence, by their tags. */
export class DataSet {
  readonly elements = new Map<number, Element>();
  private readonly sequences = new Map<number, DataSet[]>();

  constructor(
    readonly bytes: Buffer,
    readonly encoding: Encoding,
  ) {}

  /** Empty if the tag is absent. */
  value(tag: number): Buffer {
    const { at = 0, length = 0 } = this.elements.get(tag) ?? {};
    return this.bytes.subarray(at, at + length);
  }

  text(tag: number): string {
    return this.value(tag).toString("latin1").replaceAll("\0", "").trim();
  }

  /** The values of a decimal tag, or none if any is no number. Some writers use their language's decimal comma. */
  numbers(tag: number): number[] {
    const values = this.text(tag).replaceAll(",", ".").split("\\").filter(Boolean).map(parseFloat);
    return values.every(Number.isFinite) ? values : [];
  }

  number(tag: number): number | undefined {
    return this.numbers(tag)[0];
  }

  /** The values of a binary tag, taken as unsigned 16-bit numbers. */
  words(tag: number): Uint16Array {
    const value = this.value(tag);
    const read = this.encoding.bigEndian ? "readUInt16BE" : "readUInt16LE";
    return new Uint16Array(value.length >> 1).map((_, at) => value[read](2 * at));
  }

  word(tag: number): number | undefined {
    return this.words(tag)[0];
  }

  /** A sequence is opened only when it is asked for, so a flaw inside a private one does no harm. */
  item(tag: number, index: number = 0): DataSet | undefined {
    const element = this.elements.get(tag);
    if (!element) return undefined;
    if (!this.sequences.has(tag)) {
      const items = new Cursor(this.bytes, element.at).items(element, this.encoding, { open: true });
      this.sequences.set(tag, items);
    }
    return this.sequences.get(tag)![index];
  }
}

/** Reads as far as the start of the pixels, so whatever pads the file after them is never seen. */
export function parseDicom(file: Uint8Array): { syntaxId: string; tags: DataSet } {
  const bytes = Buffer.from(file.buffer, file.byteOffset, file.length);
  try {
    const cursor = new Cursor(bytes, dicomStart(bytes) ?? 0);
    const meta = cursor.dataSet(
      { explicit: true, bigEndian: false },
      () => bytes.readUInt16LE(cursor.at) !== FILE_META_GROUP,
    );
    // With no stated syntax, the byte order shows in the first tag, whose group is below 256.
    const guessed = bytes[cursor.at] === 0 ? SYNTAX_IDS.bigEndian : SYNTAX_IDS.plain;
    const syntaxId = meta.text(TAGS.transferSyntax) || guessed;
    const body =
      syntaxId === SYNTAX_IDS.deflated
        ? new Cursor(inflateRawSync(bytes.subarray(cursor.at), { maxOutputLength: MOST_INFLATED_BYTES }), 0)
        : cursor;
    const encoding = { explicit: true, bigEndian: syntaxId === SYNTAX_IDS.bigEndian };
    return { syntaxId, tags: body.dataSet(encoding, () => body.hasOnlyZerosLeft(), TAGS.pixels) };
  } catch {
    throw damaged("its DICOM tags are cut short or garbled");
  }
}

/** Where the parts of compressed pixels lie. `read` gives bytes of the file, which need not be in memory. */
export function fragmentsOf(
  pixels: Element,
  fileSize: number,
  read: (at: number, length: number) => Buffer,
): { at: number; length: number }[] {
  if (pixels.length !== undefined) throw damaged("its pixels are not stored as its transfer syntax says");
  const fragments = [];
  for (let at = pixels.at + 8; at <= fileSize;) {
    const { tag, length } = new Cursor(read(at - 8, 8), 0).header({ explicit: false, bigEndian: false });
    if (tag !== ITEM) break;
    if (length === undefined || at + length > fileSize) throw damaged("its pixels are cut short");
    fragments.push({ at, length });
    at += length + 8;
  }
  if (fragments.length < 2) throw damaged("its pixels are cut short");
  // The first is only a table of offsets.
  return fragments.slice(1);
}

/** Throws a RangeError where the bytes run out. */
class Cursor {
  constructor(
    private readonly bytes: Buffer,
    public at: number,
  ) {}

  hasOnlyZerosLeft(): boolean {
    return this.bytes.subarray(this.at).every((byte) => byte === 0);
  }

  /** The value of the `last` tag is left unread. */
  dataSet(outer: Encoding, isDone: () => boolean, last?: number): DataSet {
    // Writers often state one encoding and use the other, so the first element decides.
    const encoding = { ...outer, explicit: outer.explicit && this.vrAhead() !== undefined };
    const read = new DataSet(this.bytes, encoding);
    while (!isDone()) {
      const { tag, ...element } = this.header(encoding);
      if (tag === ITEM_END) break;
      read.elements.set(tag, element);
      if (tag === last) break;
      if (element.length === undefined) this.items(element, encoding, { open: false });
      else this.skip(element.length);
    }
    return read;
  }

  /** Unless they are opened, items that give their length are skipped. Any other is read, to find where it ends. */
  items({ vr, at, length = Infinity }: Element, encoding: Encoding, { open }: { open: boolean }): DataSet[] {
    // A program that did not know the tag has passed its items on in the default byte order.
    const inner = vr === "UN" ? { ...encoding, bigEndian: false } : encoding;
    const items: DataSet[] = [];
    while (this.at < at + length) {
      const item = this.header(inner);
      if (item.tag === SEQUENCE_END) break;
      if (item.tag !== ITEM) throw new RangeError("A sequence holds something other than an item.");
      if (!open && item.length !== undefined) this.skip(item.length);
      else items.push(this.dataSet(inner, () => this.at >= item.at + (item.length ?? Infinity)));
    }
    return items;
  }

  header({ explicit, bigEndian }: Encoding): Element & { tag: number } {
    const read = (size: number): number =>
      this.bytes[bigEndian ? "readUIntBE" : "readUIntLE"]((this.at += size) - size, size);
    const named = explicit ? this.vrAhead() : undefined;
    const tag = read(2) * 2 ** 16 + read(2);
    const vr = tag < ITEM ? named : undefined;
    const isShort = vr !== undefined && SHORT_VRS.has(vr);
    if (vr) this.at += isShort ? 2 : 4;
    const length = read(isShort ? 2 : 4);
    return { tag, vr, at: this.at, length: length === UNDEFINED_LENGTH ? undefined : length };
  }

  private skip(length: number): void {
    this.at += length;
    if (this.at > this.bytes.length) throw new RangeError("A value runs past the end.");
  }

  private vrAhead(): string | undefined {
    const letters = this.bytes.toString("latin1", this.at + 4, this.at + 6);
    return /^[A-Z]{2}$/.test(letters) ? letters : undefined;
  }
}
