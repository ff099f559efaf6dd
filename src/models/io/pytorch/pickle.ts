// Python's pickle, protocols 2 to 5, read as data. A pickle is a program for a small stack machine, which may
// name any function and ask for it to be called. Here a name stays a string, and a call stays a record of one.
// Tuples, lists and sets become arrays, and dictionaries become Maps.
import { viewOf } from "../open-file.js";
import { damaged, overLimit } from "./faults.js";

export const MOST_PICKLE_BYTES: number = 64 * 2 ** 20;
/** A tensor takes about 30. */
const MOST_STEPS = 2_000_000;

/** A class or a function, such as `collections.OrderedDict`. */
export class Name {
  constructor(readonly text: string) {}
}

/** A call that Python would make, and what it would then put into the result. */
export class Call {
  readonly items: [key: unknown, value: unknown][] = [];
  state: unknown;

  constructor(
    readonly name: string | undefined,
    readonly args: unknown[],
  ) {}
}

/** Pickle's "persistent id", which stands for something stored outside it. */
export class Reference {
  constructor(readonly id: unknown) {}
}

/** The bytes ended before the pickle did. */
export class PickleCutShort extends Error {}

export interface Pickle {
  value: unknown;
  references: Reference[];
  /** The position after its last byte. */
  end: number;
}

export function readPickle(bytes: Uint8Array, start: number, source: string): Pickle {
  return new Machine(bytes, start, source).run();
}

const STOP = 0x2e;
const NEWLINE = 0x0a;

class Machine {
  private stack: unknown[] = [];
  /** The stacks that were set aside at each open MARK. */
  private readonly marked: unknown[][] = [];
  private readonly memo = new Map<number, unknown>();
  private readonly references: Reference[] = [];
  private readonly decoder = new TextDecoder();

  constructor(
    private readonly bytes: Uint8Array,
    private position: number,
    private readonly source: string,
  ) {}

  run(): Pickle {
    for (let steps = 0; steps < MOST_STEPS; steps++) {
      const opcode = this.unsigned(1);
      if (opcode === STOP) return { value: this.pop(), references: this.references, end: this.position };
      this.step(opcode);
    }
    throw overLimit(this.source, `a pickle of more than ${MOST_STEPS} steps`);
  }

  /** The comments give the opcodes' names in Python's pickletools. */
  // prettier-ignore
  private step(opcode: number): unknown {
    switch (opcode) {
      case 0x80: return this.take(1); // PROTO
      case 0x95: return this.take(8); // FRAME
      case 0x28: return this.mark(); // MARK
      case 0x30: return this.pop(); // POP
      case 0x31: return this.popMarked(); // POP_MARK

      case 0x4e: return this.push(null); // NONE
      case 0x88: return this.push(true); // NEWTRUE
      case 0x89: return this.push(false); // NEWFALSE
      case 0x49: return this.push(Number(this.line())); // INT
      case 0x4a: return this.push(this.signed(4)); // BININT
      case 0x4b: return this.push(this.unsigned(1)); // BININT1
      case 0x4d: return this.push(this.unsigned(2)); // BININT2
      case 0x8a: return this.push(this.signed(this.unsigned(1))); // LONG1
      case 0x8b: return this.push(this.signed(this.unsigned(4))); // LONG4
      case 0x47: return this.push(viewOf(this.take(8)).getFloat64(0)); // BINFLOAT

      case 0x55: case 0x8c: return this.push(this.text(1)); // SHORT_BINSTRING, SHORT_BINUNICODE
      case 0x54: case 0x58: return this.push(this.text(4)); // BINSTRING, BINUNICODE
      case 0x8d: return this.push(this.text(8)); // BINUNICODE8
      case 0x43: return this.push(this.take(this.unsigned(1))); // SHORT_BINBYTES
      case 0x42: return this.push(this.take(this.unsigned(4))); // BINBYTES
      case 0x8e: case 0x96: return this.push(this.take(this.unsigned(8))); // BINBYTES8, BYTEARRAY8

      case 0x29: case 0x5d: case 0x8f: return this.push([]); // EMPTY_TUPLE, EMPTY_LIST, EMPTY_SET
      case 0x85: case 0x86: case 0x87: return this.push(this.popLast(opcode - 0x84)); // TUPLE1 to TUPLE3
      case 0x74: case 0x91: return this.push(this.popMarked()); // TUPLE, FROZENSET
      case 0x61: return this.append(this.popLast(1)); // APPEND
      case 0x65: case 0x90: return this.append(this.popMarked()); // APPENDS, ADDITEMS
      case 0x7d: return this.push(new Map()); // EMPTY_DICT
      case 0x73: return this.setItems(this.popLast(2)); // SETITEM
      case 0x75: return this.setItems(this.popMarked()); // SETITEMS

      case 0x71: return this.memo.set(this.unsigned(1), this.top()); // BINPUT
      case 0x72: return this.memo.set(this.unsigned(4), this.top()); // LONG_BINPUT
      case 0x94: return this.memo.set(this.memo.size, this.top()); // MEMOIZE
      case 0x68: return this.recall(this.unsigned(1)); // BINGET
      case 0x6a: return this.recall(this.unsigned(4)); // LONG_BINGET

      case 0x63: return this.pushName([this.line(), this.line()]); // GLOBAL
      case 0x93: return this.pushName(this.popLast(2)); // STACK_GLOBAL
      case 0x52: case 0x81: return this.pushCall(this.popLast(2)); // REDUCE, NEWOBJ
      case 0x92: return this.pushCall(this.popLast(3)); // NEWOBJ_EX
      case 0x6f: return this.pushInstance(this.popMarked()); // OBJ
      case 0x62: return this.setState(this.pop()); // BUILD
      case 0x51: return this.pushReference(new Reference(this.pop())); // BINPERSID
      default: throw this.fault(`the unknown opcode ${opcode}`);
    }
  }

  private fault(what: string): Error {
    return damaged(this.source, `its pickle has ${what}, before byte ${this.position}`);
  }

  private take(length: number): Uint8Array {
    if (length > this.bytes.length - this.position) throw new PickleCutShort();
    return this.bytes.subarray(this.position, (this.position += length));
  }

  /** Little-endian. Past 2^53 it is not exact, and no size or offset is that large. */
  private unsigned(length: number): number {
    return this.take(length).reduceRight((value, byte) => 256 * value + byte, 0);
  }

  private signed(length: number): number {
    const digits = this.take(length);
    const sign = length > 0 && digits[length - 1] >= 128 ? -1 : 0;
    return digits.reduceRight((value, byte) => 256 * value + byte, sign);
  }

  private text(lengthBytes: number): string {
    return this.decoder.decode(this.take(this.unsigned(lengthBytes)));
  }

  private line(): string {
    const end = this.bytes.indexOf(NEWLINE, this.position);
    if (end < 0) throw new PickleCutShort();
    return this.decoder.decode(this.take(end + 1 - this.position)).trimEnd();
  }

  private push(value: unknown): void {
    this.stack.push(value);
  }

  private top(): unknown {
    if (this.stack.length === 0) throw this.fault("too few values");
    return this.stack.at(-1);
  }

  private pop(): unknown {
    return this.popLast(1)[0];
  }

  private popLast(count: number): unknown[] {
    if (this.stack.length < count) throw this.fault("too few values");
    return this.stack.splice(-count);
  }

  private mark(): void {
    this.marked.push(this.stack);
    this.stack = [];
  }

  private popMarked(): unknown[] {
    const [values, before] = [this.stack, this.marked.pop()];
    if (!before) throw this.fault("a list that never began");
    this.stack = before;
    return values;
  }

  private recall(key: number): void {
    if (!this.memo.has(key)) throw this.fault("a reference to nothing");
    this.push(this.memo.get(key));
  }

  /** What is appended to an object, such as a deque, is dropped. */
  private append(values: unknown[]): void {
    const target = this.top();
    if (Array.isArray(target)) for (const value of values) target.push(value);
    else if (!(target instanceof Call)) throw this.fault("items for what is no list");
  }

  private setItems(keysAndValues: unknown[]): void {
    const target = this.top();
    for (let at = 0; at + 1 < keysAndValues.length; at += 2) {
      const [key, value] = [keysAndValues[at], keysAndValues[at + 1]];
      if (target instanceof Map) target.set(key, value);
      else if (target instanceof Call) target.items.push([key, value]);
      else throw this.fault("items for what is no dictionary");
    }
  }

  private setState(state: unknown): void {
    const target = this.top();
    if (!(target instanceof Call)) throw this.fault("a state for what is no object");
    target.state = state;
  }

  private pushName([module, name]: unknown[]): void {
    if (typeof module !== "string" || typeof name !== "string" || module.length + name.length > 1000)
      throw this.fault("a name that is none");
    this.push(new Name(`${module}.${name}`));
  }

  private pushReference(reference: Reference): void {
    this.references.push(reference);
    this.push(reference);
  }

  private pushCall([callee, args]: unknown[]): void {
    if (!Array.isArray(args)) throw this.fault("a call with no arguments");
    this.push(new Call(callee instanceof Name ? callee.text : undefined, args));
  }

  /** Python 2's classes of the old style. */
  private pushInstance([callee, ...args]: unknown[]): void {
    this.pushCall([callee, args]);
  }
}
