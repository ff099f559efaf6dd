/** The most items in one part of a bag. A part is what is computed, stored and uploaded at once. */
export const PART_ITEMS: number = 2048;

/** The features of a case's items, in the items' order. A large bag is never in memory whole. */
export interface Bag {
  /** How many items it has. */
  size: number;
  /** How many features each has. */
  width: number;
  /** Each gives the rows of one part. */
  parts: (() => Promise<Float32Array>)[];
}

/** A bag of features that are already in memory, row by row. */
export function bagOf(features: Float32Array, width: number): Bag {
  const length = PART_ITEMS * width;
  const parts = Array.from(
    { length: Math.ceil(features.length / length) },
    (_, at) => () => Promise.resolve(features.subarray(at * length, (at + 1) * length)),
  );
  return { size: features.length / width, width, parts };
}
