// Finds pictures that are nearly the same, in time that grows in step with their number.
import { Random } from "../random.js";
import { DisjointSets } from "./groups/disjoint-sets.js";
import { likeness, type Signature, SIGNATURE_LENGTH } from "./images/signature.js";

export interface Signed {
  signature: Signature;
  group: string;
}

// The likeness from which two pictures are taken for one view. docs/results.md says what this finds and misses.
const SURELY_ALIKE = 0.9;
const ALIKE = 0.75;

// Locality-sensitive hashing. Each round sorts the pictures into buckets by the signs of a few random sums of
// their cells. Near-duplicates share a bucket in some round, and others seldom do.
const ROUNDS = 64;
const CELLS_IN_A_SUM = 4;
/** A picture is compared with no more than this many in a round, however full its bucket. */
const NEIGHBOURS = 4;

/** Pairs from different groups. A picture is paired with one that comes before it, and with more only to link more groups. */
export function findNearDuplicates<Item extends Signed>(items: Item[]): [Item, Item][] {
  const random = new Random("near-duplicates", 0);
  const common = meanOf(items);
  const partners = items.map((): number[] => []);
  const linked = new DisjointSets(items.length).joinEqual(items.map(({ group }) => group));
  // At least twice as many buckets as pictures, so that chance meetings stay as few however many there are.
  const bits = Math.ceil(Math.log2(items.length + 1)) + 1;
  const lastInBucket = new Int32Array(2 ** bits);
  // For each picture, the latest one before it in its bucket that is of another group.
  const previous = new Int32Array(items.length);
  for (let round = 0; round < ROUNDS; round++) {
    const cells = Int32Array.from({ length: bits * CELLS_IN_A_SUM }, () => random.below(SIGNATURE_LENGTH));
    lastInBucket.fill(-1);
    items.forEach(({ signature, group }, at) => {
      const bucket = bucketOf(signature, cells);
      const last = lastInBucket[bucket];
      previous[at] = last >= 0 && items[last].group === group ? previous[last] : last;
      lastInBucket[bucket] = at;
      for (
        let other = previous[at], left = NEIGHBOURS;
        other >= 0 && left > 0;
        other = previous[other], left--
      ) {
        const isNews =
          partners[at].length === 0 ? items[other].group !== group : linked.find(at) !== linked.find(other);
        if (!isNews || !areAlike(signature, items[other].signature, common)) continue;
        partners[at].push(other);
        linked.join(at, other);
      }
    });
  }
  return items.flatMap((item, at) => partners[at].map((other): [Item, Item] => [items[other], item]));
}

/** The signatures without their mean. */
export function lessWhatAllShare(items: Signed[]): Signed[] {
  const common = meanOf(items);
  return items.map(({ signature, group }) => ({ signature: without(common, signature), group }));
}

/** Halved, so that it still fits in a byte. */
function without(common: Float64Array, signature: Signature): Signature {
  return signature.map((value, at) => (value - common[at]) / 2);
}

/** A scope's border and lettering make all of its pictures somewhat alike, so a near thing must hold without them. */
function areAlike(a: Signature, b: Signature, common: Float64Array): boolean {
  const plain = likeness(a, b);
  if (plain < ALIKE || plain >= SURELY_ALIKE) return plain >= ALIKE;
  return likeness(without(common, a), without(common, b)) >= ALIKE;
}

function meanOf(items: Signed[]): Float64Array {
  const mean = new Float64Array(SIGNATURE_LENGTH);
  for (const { signature } of items)
    for (let at = 0; at < mean.length; at++) mean[at] += signature[at] / items.length;
  return mean;
}

function bucketOf(signature: Signature, cells: Int32Array): number {
  let bucket = 0;
  for (let at = 0; at < cells.length; at += CELLS_IN_A_SUM) {
    const sum =
      signature[cells[at]] - signature[cells[at + 1]] + signature[cells[at + 2]] - signature[cells[at + 3]];
    bucket = 2 * bucket + Number(sum > 0);
  }
  return bucket;
}
