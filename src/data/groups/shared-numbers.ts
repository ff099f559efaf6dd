// Stems that differ, and yet may be one patient's: `L_017` and `R_017`, or two examinations before one number.
import { distinct, groupBy } from "../../collections.js";
import { byCodePoint } from "../labels.js";
import { DisjointSets } from "./disjoint-sets.js";
import { type CutName, endsInDate, mostly } from "./name-parts.js";

/** For each file, its stem or nothing. */
export type Stems = (string | undefined)[];

/** Sides, stains, blocks, magnifications and classes are few. More than this are themselves part of an id. */
const MOST_FORMS = 12;
const LAST_NUMBER = /\d+(?=\D*$)/;

export function countOf(values: Stems): number {
  return distinct(values.filter(Boolean)).length;
}

/** Each stem's last number, if the stems are a few forms round at least `many` numbers. */
export function numbersIn(stems: Stems, many: number): Stems | undefined {
  const numbers = stems.map((stem) => stem && LAST_NUMBER.exec(stem)?.[0]);
  const forms = stems.map((stem) => stem?.replace(LAST_NUMBER, "#"));
  return countOf(forms) <= MOST_FORMS && countOf(numbers) >= many ? numbers : undefined;
}

/** The part after stems of that length, if it too is an id: the same throughout a stem, and of many values. */
export function idsAfter(names: CutName[], stems: Stems, length: number, many: number): Stems | undefined {
  const ids = names.map(({ parts }) => (parts.length > length + 1 ? parts[length] : undefined));
  const shared = [...groupBy(names.keys(), (at) => stems[at]).values()].filter(
    (members) => members.length > 1,
  );
  const areSteady = mostly(shared, (members) => countOf(members.map((at) => ids[at])) === 1);
  const areMany = countOf(ids) >= Math.max(many, countOf(stems) / 4);
  return areSteady && areMany && !mostly(ids, (id = "") => endsInDate(id)) ? ids : undefined;
}

/** Gives the stems that share an id the first of their names. */
export function joinedBy(stems: Stems, ids?: Stems): Stems {
  if (!ids) return stems;
  const sets = new DisjointSets(stems.length)
    .joinEqual(stems)
    .joinEqual(ids.map((id, at) => stems[at] && id));
  const joined: Stems = [];
  for (const members of sets.sets()) {
    const [first] = distinct(members.flatMap((at) => stems[at] ?? [])).sort(byCodePoint);
    for (const at of members) joined[at] = first;
  }
  return joined;
}
