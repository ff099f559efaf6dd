import { groupBy } from "../../collections.js";

/** Union-find over the whole numbers below a size. Each set is known by its smallest member. */
export class DisjointSets {
  private readonly parents: Int32Array;

  constructor(size: number) {
    this.parents = new Int32Array(size).map((_, at) => at);
  }

  find(member: number): number {
    const { parents } = this;
    for (; parents[member] !== member; member = parents[member]) parents[member] = parents[parents[member]];
    return member;
  }

  join(a: number, b: number): void {
    const [first, second] = [this.find(a), this.find(b)];
    this.parents[Math.max(first, second)] = Math.min(first, second);
  }

  /** Joins the members that have the same value. One with none joins nothing. */
  joinEqual(values: (string | undefined)[]): this {
    const firsts = new Map<string, number>();
    for (const [at, value] of values.entries()) {
      if (!value) continue;
      if (!firsts.has(value)) firsts.set(value, at);
      this.join(firsts.get(value)!, at);
    }
    return this;
  }

  sets(): number[][] {
    return [...groupBy(this.parents.keys(), (at) => this.find(at)).values()];
  }

  copy(): DisjointSets {
    const copy = new DisjointSets(this.parents.length);
    copy.parents.set(this.parents);
    return copy;
  }
}
