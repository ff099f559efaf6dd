// How a recorded study takes in more variants, seeds and epochs, and what must stay the same for that.
import { distinct } from "../../collections.js";
import { option } from "../../errors.js";
import type { Task } from "../../study/tasks.js";
import type { Recipe } from "../../train/recipe.js";
import { freeFolder, type RecordedVariant, type StudyRecord } from "./study-record.js";

/** The study that a command asks for. */
export interface Proposal {
  record: StudyRecord;
  hasPairs: boolean;
  /** The data's fingerprint without the images that only a new variant reads. */
  formerData?: string;
}

/** A study's folder, as it is. */
export interface Existing {
  record: StudyRecord;
  /** The names in the folder. */
  contents: string[];
  /** Each with the epochs that its own record plans. */
  begunRuns(): Promise<(Task & { epochs: number })[]>;
}

type Match = (before: RecordedVariant, now: RecordedVariant) => boolean;

/** The record to go on with, unless there are obstacles. */
export async function growStudy(
  existing: Existing,
  proposal: Proposal,
): Promise<{ record: StudyRecord; obstacles: string[] }> {
  const [there, here] = [existing.record, proposal.record];
  const successors = successorsOf(there.variants, proposal);
  const kept = new Map([...successors].map(([before, now]) => [now, continued(before, now)]));
  const taken = [...existing.contents, ...there.variants.map(({ folder }) => folder)];
  const variants = here.variants.map((variant) => {
    if (kept.has(variant)) return kept.get(variant)!;
    taken.push(freeFolder(variant.name, taken));
    // It gets the schedule of the variants that it is compared with.
    const peer = [...kept.values()].find(({ recipe }) => recipe.epochs === variant.recipe.epochs);
    return { ...variant, folder: taken.at(-1)!, extendedFrom: peer?.extendedFrom };
  });

  const obstacles = [
    ...changed("folds", there.folds, here.folds),
    ...changed("test", there.test, here.test),
    ...recipeChanges(successors, proposal),
    ...(await losses(existing, here, successors)),
    ...dataChanges(there, proposal),
  ];
  // A change above may move the folds too, and is then the cause to name.
  if (obstacles.length === 0 && there.samples.some(({ fold }, at) => fold !== here.samples[at]?.fold))
    obstacles.push("the samples are in other folds");
  return { record: { ...here, variants }, obstacles };
}

/** A variant is known by what it trains, so it may take another name, or another place in the list. */
function successorsOf(earlier: RecordedVariant[], proposal: Proposal): Map<RecordedVariant, RecordedVariant> {
  const sameName: Match = (before, now) => before.name === now.name;
  const sameLength: Match = (before, now) => before.recipe.epochs === now.recipe.epochs;
  const sameModel: Match = (before, now) => differencesOf(before, now, proposal).length === 0;
  const successors = new Map<RecordedVariant, RecordedVariant>();
  for (const matches of [[sameName, sameModel], [sameLength, sameModel], [sameModel], [sameName]]) {
    for (const before of earlier.filter((variant) => !successors.has(variant))) {
      const found = proposal.record.variants.find(
        (now) => ![...successors.values()].includes(now) && matches.every((match) => match(before, now)),
      );
      if (found) successors.set(before, found);
    }
  }
  return successors;
}

function continued(before: RecordedVariant, now: RecordedVariant): RecordedVariant {
  const shorter = lengthsOf(before).filter((epochs) => epochs < now.recipe.epochs);
  return { ...now, folder: before.folder, extendedFrom: shorter.length > 0 ? shorter : undefined };
}

/** The epochs that each of a variant's runs is planned for, one after the other. */
export function lengthsOf({ extendedFrom = [], recipe }: RecordedVariant): number[] {
  return [...extendedFrom, recipe.epochs];
}

function changed(what: string, was: unknown, is: unknown): string[] {
  const [before, now] = [was, is].map((value) => JSON.stringify(value) ?? "not set");
  return before === now ? [] : [`${what} was ${before}, and is now ${now}`];
}

function differencesOf(before: RecordedVariant, now: RecordedVariant, { hasPairs }: Proposal): string[] {
  // A starting model may move, so it is known by its weights. Without pairs, every alignment trains alike.
  const free = ["init", "epochs", ...(hasPairs ? [] : ["alignment"])];
  const fields = Object.keys({ ...before.recipe, ...now.recipe }) as (keyof Recipe)[];
  return [
    ...fields
      .filter((field) => !free.includes(field))
      .flatMap((field) => changed(field, before.recipe[field], now.recipe[field])),
    ...(before.start === now.start ? [] : [`the starting model, ${String(before.recipe.init)}, was another`]),
  ];
}

/** One that not all variants share names its own. */
function recipeChanges(successors: Map<RecordedVariant, RecordedVariant>, proposal: Proposal): string[] {
  const all = [...successors].map(([before, now]) => ({
    name: before.name,
    lines: differencesOf(before, now, proposal),
  }));
  const isShared = (line: string): boolean => all.every(({ lines }) => lines.includes(line));
  return distinct(
    all.flatMap(({ name, lines }) => lines.map((line) => (isShared(line) ? line : `in ${name}, ${line}`))),
  );
}

/** A study may give up only what it has not begun, as when a variant was added by mistake. */
async function losses(
  existing: Existing,
  here: StudyRecord,
  successors: Map<RecordedVariant, RecordedVariant>,
): Promise<string[]> {
  const { variants, seeds } = existing.record;
  const shrinks = (before: RecordedVariant): boolean =>
    (successors.get(before)?.recipe.epochs ?? 0) < before.recipe.epochs;
  if (here.seeds >= seeds && !variants.some(shrinks)) return [];

  const runs = await existing.begunRuns();
  const lines = variants.flatMap((before, at) => {
    const [now, own] = [successors.get(before), runs.filter(({ variant }) => variant === at)];
    if (!now) {
      return own.length === 0
        ? []
        : `the variant ${before.name} is left out: list it in ${option("compare")}, or delete its folder, ${before.folder}`;
    }
    const { epochs } = now.recipe;
    const goesBack = lengthsOf(before).includes(epochs) && own.every((run) => run.epochs <= epochs);
    return shrinks(before) && !goesBack ? changed("epochs", before.recipe.epochs, epochs) : [];
  });
  const losesSeed = runs.some(({ repeat }) => repeat >= here.seeds);
  return distinct([...lines, ...(losesSeed ? changed("seeds", seeds, here.seeds) : [])]);
}

function dataChanges(there: StudyRecord, { record: here, formerData }: Proposal): string[] {
  if (there.data === here.data) return [];
  if (there.data !== formerData)
    return ["the data has other images, labels, groups or boxes, or another order"];
  const groupsOf = ({ samples }: StudyRecord): string =>
    JSON.stringify(samples.map(({ group, label }) => [group, label]));
  if (groupsOf(there) === groupsOf(here)) return [];
  return [
    "a new variant reads images that the study did not, and they change its groups, as copies in two groups do",
  ];
}
