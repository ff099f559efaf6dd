import { InputError, option } from "../../errors.js";
import { Random } from "../../random.js";
import { countsOf, groupBy } from "../../collections.js";
import type { Sample } from "../dataset.js";
import { regroupingAdvice } from "../groups/grouping.js";
import { byCodePoint, classesOf } from "../labels.js";
import { counted, quoted } from "../../phrases.js";

export interface SplitOptions {
  /** Fractions of the samples that the data does not hold out itself. */
  validation: number;
  test: number;
  seed: number;
}

/** Groups that a split must not be drawn from, as when the starting model has learnt from them. */
export type Barred = Partial<Record<"validation" | "test", ReadonlySet<string>>>;

export interface Splits<Item = Sample> {
  train: Item[];
  validation: Item[];
  test: Item[];
}

type Splittable = Pick<Sample, "label" | "group" | "split">;

/** Holds out whole groups, class by class in proportion. Each part keeps the samples' order. */
export function splitSamples<Item extends Splittable>(
  samples: Item[],
  options: SplitOptions,
  barred: Barred = {},
): Splits<Item> {
  const isGiven = (part: Sample["split"]): boolean => samples.some(({ split }) => split === part);
  const isFree = ({ split }: Item): boolean => split === undefined || split === "train";
  const fractions = {
    test: isGiven("test") ? 0 : options.test,
    validation: isGiven("validation") ? 0 : options.validation,
  };
  checkFractions(fractions);
  const free = samples.filter(isFree);
  checkEveryClassTrains(samples, free);

  // The test part is drawn first, so that trying another validation fraction leaves it as it was.
  const pool = new Pool(free, new Random("split", options.seed));
  const heldOut = new Map<string, "test" | "validation">();
  for (const part of ["test", "validation"] as const) {
    if (fractions[part] === 0) continue;
    const groups = pool.draw(fractions[part], barred[part]);
    if (groups.length === 0) throw new InputError(explainTooFewGroups(part, fractions[part], free));
    for (const { name } of groups) heldOut.set(name, part);
  }

  const splits: Splits<Item> = { train: [], validation: [], test: [] };
  for (const sample of samples) {
    splits[(isFree(sample) ? heldOut.get(sample.group) : sample.split) ?? "train"].push(sample);
  }
  return splits;
}

export interface Group {
  name: string;
  size: number;
  /** Its samples, by class. */
  counts: [label: string, count: number][];
}

/** In a seeded order that the samples' order does not affect. */
export function shuffledGroups(samples: Splittable[], random: Random): Group[] {
  const groups = [...groupBy(samples, ({ group }) => group)]
    .sort(([a], [b]) => byCodePoint(a, b))
    .map(([name, members]) => ({
      name,
      size: members.length,
      counts: [...countsOf(members.map(({ label }) => label).sort())],
    }));
  return random.shuffled(groups);
}

/** The groups still left for training. */
class Pool {
  private readonly groups: Set<Group>;
  private readonly classSizes: Map<string, number>;
  private readonly groupsLeft: Map<string, number>;

  constructor(samples: Splittable[], random: Random) {
    const groups = shuffledGroups(samples, random);
    this.groups = new Set(groups);
    this.classSizes = countsOf(samples.map(({ label }) => label).sort());
    this.groupsLeft = countsOf(groups.flatMap(({ counts }) => counts.map(([label]) => label)));
  }

  /** Takes groups that add up to about this fraction of each class. */
  draw(fraction: number, barred?: ReadonlySet<string>): Group[] {
    const allowed = (): Group[] => [...this.groups].filter(({ name }) => !barred?.has(name));
    const drawn: Group[] = [];
    const held = new Map<string, number>();
    const take = (group: Group): void => {
      drawn.push(group);
      this.groups.delete(group);
      for (const [label, count] of group.counts) {
        held.set(label, (held.get(label) ?? 0) + count);
        this.groupsLeft.set(label, this.groupsLeft.get(label)! - 1);
      }
    };
    // By how much the group would lower the squared distance of each class's share from the fraction.
    const gain = ({ counts }: Group): number =>
      counts.reduce((sum, [label, count]) => {
        const size = this.classSizes.get(label)!;
        const shortfall = fraction * size - (held.get(label) ?? 0);
        return sum + (shortfall ** 2 - (shortfall - count) ** 2) / size;
      }, 0);

    // Two groups of each class stay behind: one to train on, and one for the part drawn next.
    for (const group of allowed()) if (gain(group) > 0 && this.leaves(2, group)) take(group);

    // A class too small for its share still gets a group if it can spare one, so that its metrics exist.
    for (const label of this.classSizes.keys()) {
      if (held.has(label)) continue;
      const spare = allowed().filter(
        (group) => group.counts.some(([each]) => each === label) && this.leaves(1, group),
      );
      if (spare.length > 0)
        take(spare.reduce((smallest, group) => (group.size < smallest.size ? group : smallest)));
    }
    return drawn;
  }

  /** Whether, without this group, each of its classes would still have that many. */
  private leaves(least: number, { counts }: Group): boolean {
    return counts.every(([label]) => this.groupsLeft.get(label)! > least);
  }
}

function checkFractions({ validation, test }: Omit<SplitOptions, "seed">): void {
  for (const [name, fraction] of Object.entries({ validation, test })) {
    if (fraction >= 0 && fraction < 1) continue;
    throw new InputError(
      `${option(name, fraction)} is not a fraction from 0 to below 1. For a fifth, write ${option(name, 0.2)}.`,
    );
  }
  if (validation + test >= 1) {
    throw new InputError(
      `${option("validation", validation)} and ${option("test", test)} leave nothing to train on. Make their sum less than 1.`,
    );
  }
}

function checkEveryClassTrains(samples: Splittable[], free: Splittable[]): void {
  const trained = new Set(classesOf(free));
  const untrained = classesOf(samples).filter((label) => !trained.has(label));
  if (untrained.length === 0) return;
  throw new InputError(
    `The data's own split has no training images of ${untrained.map(quoted).join(" or ")}. ` +
      `Add some to its training part, or draw a new split with ${option("resplit")}.`,
  );
}

function explainTooFewGroups(part: string, fraction: number, free: Splittable[]): string {
  const supply = [...groupBy(free, ({ label }) => label)].map(([label, members]) => {
    const groups = new Set(members.map(({ group }) => group));
    return `${quoted(label)} has ${counted(groups.size, "group")}`;
  });
  return (
    `${option(part, fraction)} cannot hold out a whole group and leave every class one to train on ` +
    `(${supply.join(", ")}). Add images from more groups, or pass ${option(part, 0)}.${regroupingAdvice(free)}`
  );
}
