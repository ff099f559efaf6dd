import type { Dispatch } from "./dispatch.js";
import type { Storage } from "./memory.js";

export interface MemoryPlan {
  /** The scratch buffers' sizes, largest first. */
  sizes: number[];
  slotOf: Map<Storage, number>;
}

interface Lifetime {
  first: number;
  last: number;
}

/**
 * Lets storages whose lifetimes do not meet share a scratch buffer. A lifetime includes both its ends,
 * so no dispatch ever reads and writes one buffer under two names.
 */
export function planMemory(dispatches: Dispatch[]): MemoryPlan {
  const sizes: number[] = [];
  const tenants: Lifetime[][] = [];
  const slotOf = new Map<Storage, number>();
  const largestFirst = [...lifetimes(dispatches)].sort(([a], [b]) => b.bytes - a.bytes);
  for (const [storage, life] of largestFirst) {
    let slot = tenants.findLastIndex((others) =>
      others.every(({ first, last }) => last < life.first || life.last < first),
    );
    if (slot < 0) {
      slot = sizes.push(storage.bytes) - 1;
      tenants.push([]);
    }
    tenants[slot].push(life);
    slotOf.set(storage, slot);
  }
  return { sizes, slotOf };
}

function lifetimes(dispatches: Dispatch[]): Map<Storage, Lifetime> {
  const found = new Map<Storage, Lifetime>();
  dispatches.forEach(({ kernel, regions }, time) => {
    regions.forEach((region, index) => {
      if (!region || region.storage.kept) return;
      const life = found.get(region.storage);
      const { name, written } = kernel.buffers[index];
      if (life) life.last = time;
      else if (written) found.set(region.storage, { first: time, last: time });
      else throw new Error(`${kernel.name} reads ${name}, which nothing in this program has written.`);
    });
  });
  return found;
}
