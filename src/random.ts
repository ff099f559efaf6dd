/** Mixes whole numbers into 32 well-spread bits. Counter-based, so there is no state to save. */
export function hash(...counters: number[]): number {
  let bits = 0x9e3779b9;
  for (const counter of counters) {
    bits = Math.imul(bits ^ counter, 0x85ebca6b) + 0x7f4a7c15;
    bits = Math.imul(bits ^ (bits >>> 16), 0x7feb352d);
    bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
    bits ^= bits >>> 16;
  }
  return bits >>> 0;
}

const encoder = new TextEncoder();

/** A repeatable sequence of draws, named by a purpose and counters such as the seed and the epoch. */
export class Random {
  private readonly key: number;
  private drawn = 0;

  constructor(purpose: string, ...counters: number[]) {
    this.key = hash(...encoder.encode(purpose), ...counters);
  }

  bits(): number {
    return hash(this.key, this.drawn++);
  }

  /** In [low, high). */
  uniform(low: number = 0, high: number = 1): number {
    return low + ((high - low) * this.bits()) / 2 ** 32;
  }

  /** A whole number in [0, count). */
  below(count: number): number {
    return Math.floor(this.uniform(0, count));
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(1 - this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  shuffled<T>(items: readonly T[]): T[] {
    const result = [...items];
    for (let last = result.length - 1; last > 0; last--) {
      const other = this.below(last + 1);
      [result[last], result[other]] = [result[other], result[last]];
    }
    return result;
  }
}
