// Which near-duplicates join their groups.
import { countsOf, distinct, groupBy } from "../../collections.js";
import { findNearDuplicates, lessWhatAllShare, type Signed } from "../near-duplicates.js";
import { DisjointSets } from "./disjoint-sets.js";

type Labelled = Signed & { label: string };

/** So few groups may all be copies of one picture. */
const FEW_GROUPS = 3;
const ATTEMPTS = 3;

/**
 * Pairs that show one view. Where a chain of them takes in most of a class, they share a template instead, as drawn
 * figures or one machine's printouts do, and joining them would leave nothing to split. Those are compared again by
 * what is their own.
 */
export function findSameViews<Item extends Labelled>(items: Item[]): [Item, Item][] {
  const groupsOf = (some: Labelled[]): Map<string, number> =>
    countsOf(
      [...groupBy(some, ({ group }) => group).values()].flatMap((members) =>
        distinct(members.map(({ label }) => label)),
      ),
    );
  const supply = groupsOf(items);
  const takesMost = (chain: Item[]): boolean =>
    distinct(chain.map(({ group }) => group)).length > FEW_GROUPS &&
    [...groupsOf(chain)].some(([label, count]) => count > Math.max(1, 0.75 * supply.get(label)!));

  function search(some: Item[], attempt: number): [Item, Item][] {
    const compared = attempt === 1 ? some : lessWhatAllShare(some);
    const pairs = findNearDuplicates(compared.map(({ signature, group }, at) => ({ signature, group, at })));
    const sets = new DisjointSets(some.length).joinEqual(some.map(({ group }) => group));
    for (const [a, b] of pairs) sets.join(a.at, b.at);
    const chains = groupBy(some.keys(), (at) => sets.find(at));
    return [...groupBy(pairs, ([{ at }]) => sets.find(at))].flatMap(([root, links]) => {
      const chain = chains.get(root)!.map((at) => some[at]);
      if (!takesMost(chain)) return links.map(([a, b]): [Item, Item] => [some[a.at], some[b.at]]);
      return attempt < ATTEMPTS ? search(chain, attempt + 1) : [];
    });
  }
  return search(items, 1);
}
