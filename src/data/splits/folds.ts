// Folds for cross-validation: whole groups, with each class spread evenly.
import { InputError, option } from "../../errors.js";
import { Random } from "../../random.js";
import { countsOf } from "../../collections.js";
import type { Sample } from "../dataset.js";
import { regroupingAdvice } from "../groups/grouping.js";
import { classesOf } from "../labels.js";
import { counted, quoted } from "../../phrases.js";
import { shuffledGroups, splitSamples, type Group } from "./splits.js";

/** The "fold" of samples that no model of a study trains on. */
export const HELD_OUT: number = 0;

/** Holds out whole groups, which are the data's own test part or drawn as a single run draws them, and puts the rest in folds. */
export function foldsBesideTest(
  samples: Sample[],
  { folds, test, seed }: { folds: number; test: number; seed: number },
): number[] {
  const drawn = test === 0 ? [] : splitSamples(samples, { validation: 0, test, seed }).test;
  const heldOut = new Set(drawn.map(({ group }) => group));
  const rest = samples.filter(({ group }) => !heldOut.has(group));
  try {
    const assigned = assignFolds(rest, folds, seed).values();
    return samples.map(({ group }) => (heldOut.has(group) ? HELD_OUT : assigned.next().value!));
  } catch (cause) {
    if (!(cause instanceof InputError) || test === 0) throw cause;
    throw new InputError(`With ${option("test", test)} held out: ${cause.message}`, { cause });
  }
}

/** Each sample's fold, from 1. It depends on the groups and the seed, and not on the samples' order. */
export function assignFolds(
  samples: Pick<Sample, "label" | "group">[],
  count: number,
  seed: number,
): number[] {
  const groups = shuffledGroups(samples, new Random("folds", seed));
  const supply = countsOf(groups.flatMap(({ counts }) => counts.map(([label]) => label)));
  checkSupply(supply, count, samples);

  // What is hardest to place goes first: the groups of rare classes, and the large before the small.
  const rarity = ({ counts }: Group): number => Math.min(...counts.map(([label]) => supply.get(label)!));
  groups.sort((a, b) => rarity(a) - rarity(b) || b.size - a.size);

  const classSizes = countsOf(samples.map(({ label }) => label));
  const folds = Array.from({ length: count }, () => ({ size: 0, held: new Map<string, number>() }));
  const foldOf = new Map<string, number>();
  for (const { name, size, counts } of groups) {
    // First where its classes are still missing, then where they are fewest, then in the smallest fold.
    const costs = folds.map(({ size, held }, place) => {
      let [covered, crowding] = [0, 0];
      for (const [label, samples] of counts) {
        if (held.has(label)) covered += 1 / supply.get(label)!;
        crowding += (samples * (held.get(label) ?? 0)) / classSizes.get(label)! ** 2;
      }
      return { place, covered, crowding, size };
    });
    const [{ place }] = costs.sort(
      (a, b) => a.covered - b.covered || a.crowding - b.crowding || a.size - b.size,
    );
    const fold = folds[place];
    fold.size += size;
    for (const [label, samples] of counts) fold.held.set(label, (fold.held.get(label) ?? 0) + samples);
    foldOf.set(name, place + 1);
  }

  // Only groups that mix classes can bring this about.
  const confined = classesOf(samples).filter(
    (label) => folds.filter(({ held }) => held.has(label)).length < 2,
  );
  if (confined.length > 0) {
    throw new InputError(
      `Every group with ${confined.map(quoted).join(" or ")} fell in one fold, whose model would never see that class. ` +
        `Choose another ${option("seed")} or number of ${option("folds")}.`,
    );
  }
  return samples.map(({ group }) => foldOf.get(group)!);
}

function checkSupply(supply: Map<string, number>, folds: number, samples: Pick<Sample, "group">[]): void {
  const short = [...supply].filter(([, groups]) => groups < folds).sort(([, a], [, b]) => a - b);
  if (short.length === 0) return;
  const fewest = short[0][1];
  const list = short.map(([label, groups]) => `${quoted(label)} has ${counted(groups, "group")}`);
  throw new InputError(
    `Each of ${folds} folds needs a whole group of every class, but ${list.join(", ")}. ` +
      (fewest >= 2 ? `Pass ${option("folds", fewest)}, add` : "Add") +
      " images from more groups, or leave such a class out." +
      regroupingAdvice(samples),
  );
}
