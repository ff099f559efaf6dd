// How a study takes in more variants, seeds and epochs. Each brings new runs, and no run that exists is changed.
import { distinct } from "../collections.js";
import { option } from "../errors.js";
import { settingChanges } from "../train/recipe.js";
import { freeFolder, type Study, type Variant } from "./study.js";
import type { Task } from "./tasks.js";

/** A study as its folder has it. */
export interface Existing {
  study: Study;
  /** The names in the folder. */
  contents: string[];
  begun: Task[];
  hasPairs: boolean;
}

type Match = (before: Variant, now: Variant) => boolean;

/** The asked study, with each variant in the folder that has its runs already, and what forbids the change. */
export function growStudy<Asked extends Study>(
  { study, contents, begun, hasPairs }: Existing,
  asked: Asked,
): { grown: Asked; obstacles: string[] } {
  const differences = (before: Variant, now: Variant): string[] => differencesOf(before, now, hasPairs);
  const sameName: Match = (before, now) => before.name === now.name;
  const sameLength: Match = (before, now) => before.recipe.epochs === now.recipe.epochs;
  const sameModel: Match = (before, now) => differences(before, now).length === 0;

  // A variant is known by what it trains, so it may take another name, or another place in the list.
  const known = [...study.variants, ...study.shorter];
  const same = pairUp(known, asked.variants, [
    [sameName, sameModel, sameLength],
    [sameModel, sameLength],
  ]);
  const taken = [...contents, ...known.map(({ folder }) => folder)];
  const variants = asked.variants.map((now) => {
    const before = known.find((each) => same.get(each) === now);
    if (before)
      return {
        ...now,
        folder: before.folder,
        recipe: { ...now.recipe, extendedFrom: before.recipe.extendedFrom },
      };
    const hasOtherLength = known.some((each) => sameModel(each, now));
    taken.push(freeFolder(hasOtherLength ? `${now.name}-${now.recipe.epochs}-epochs` : now.name, taken));
    return { ...now, folder: taken.at(-1)! };
  });

  // A study may give up only what it has not begun, as when a variant was added by mistake.
  const dropped = study.variants.filter(
    (each, at) => !same.has(each) && begun.some((run) => run.variant === at),
  );
  const unclaimed = asked.variants.filter((now) => !study.variants.some((each) => same.get(each) === now));
  const successors = pairUp(dropped, unclaimed, [[sameName, sameModel], [sameModel], [sameName]]);
  const changes = dropped.map((before) => {
    const now = successors.get(before);
    if (!now) return [leftOut(before)];
    const isShorter = now.recipe.epochs < before.recipe.epochs;
    const lengths = [before, now].map(({ recipe: { epochs } }) => ({ epochs }));
    return [...differences(before, now), ...(isShorter ? settingChanges(lengths[0], lengths[1]) : [])];
  });
  const isShared = (line: string): boolean =>
    !study.variants.some((each) => same.has(each)) && changes.every((lines) => lines.includes(line));
  const losesSeed = begun.some(({ repeat }) => repeat >= asked.seeds);
  const sizeOf = ({ folds, test, seeds }: Study): object => ({ folds, test, ...(losesSeed && { seeds }) });
  const obstacles = [
    ...settingChanges(sizeOf(study), sizeOf(asked)),
    ...changes.flatMap((lines, at) =>
      lines.map((line) =>
        isShared(line) || !successors.has(dropped[at]) ? line : `in ${dropped[at].name}, ${line}`,
      ),
    ),
  ];
  const shorter = [...study.shorter.filter((each) => !same.has(each)), ...dropped];
  return { grown: { ...asked, variants, shorter }, obstacles: distinct(obstacles) };
}

/** Gives each earlier variant at most one later one, by the first rule in the list that finds it one. */
function pairUp(earlier: Variant[], later: Variant[], rules: Match[][]): Map<Variant, Variant> {
  const pairs = new Map<Variant, Variant>();
  for (const rule of rules) {
    for (const before of earlier.filter((each) => !pairs.has(each))) {
      const free = later.filter((now) => ![...pairs.values()].includes(now));
      const found = free.find((now) => rule.every((matches) => matches(before, now)));
      if (found) pairs.set(before, found);
    }
  }
  return pairs;
}

/** Apart from their length. Without pairs, every objective trains alike. */
function differencesOf(before: Variant, now: Variant, hasPairs: boolean): string[] {
  const ignored = { epochs: undefined, extendedFrom: undefined, ...(!hasPairs && { alignment: undefined }) };
  return [
    ...settingChanges({ ...before.recipe, ...ignored }, { ...now.recipe, ...ignored }),
    ...(before.start === now.start ? [] : [`the starting model, ${String(before.recipe.init)}, was another`]),
  ];
}

function leftOut({ name, folder }: Variant): string {
  return `the variant ${name} is left out: list it in ${option("compare")}, or delete its folder, ${folder}`;
}
