import { damaged } from "../../../data/images/refusals.js";
import type { DataSet } from "./data-set.js";

export type Curve = (value: number) => number;

export interface LookUpTable {
  curve: Curve;
  largest: number;
  /** How many bits it says that its entries have. */
  bits: number;
}

/** Undefined for an empty one. A file does not always say whether the first input is signed, so the caller does. */
export function lookUpTable(
  tags: DataSet | undefined,
  shape: number,
  data: number,
  takesNegatives: boolean,
): LookUpTable | undefined {
  if (!tags?.value(data).length || tags.words(shape).length < 3) return undefined;
  const [stated, start, bits] = tags.words(shape);
  const count = stated || 2 ** 16;
  const first = takesNegatives || tags.elements.get(shape)!.vr === "SS" ? (start << 16) >> 16 : start;
  const bytes = tags.value(data);
  if (bytes.length < count) throw damaged("a table of its levels is cut short");
  const entries = (bytes.length < 2 * count ? Uint16Array.from(bytes) : tags.words(data)).subarray(0, count);
  return {
    curve: (value) => entries[Math.min(count - 1, Math.max(0, Math.round(value) - first))],
    largest: entries.reduce((most, entry) => Math.max(most, entry)),
    bits,
  };
}

/** The entry that means white. Writers misstate the bits, so they count only if the entries bear them out. */
export function whiteOf({ largest, bits }: LookUpTable): number {
  const [stated, needed] = [2 ** bits - 1, 2 ** Math.max(8, Math.ceil(Math.log2(largest + 1))) - 1];
  return largest > stated / 4 && largest <= stated && largest !== needed ? stated : needed;
}
