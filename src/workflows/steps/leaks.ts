// What a model and its ancestors have seen, and keeping a new run's held-out groups clear of it.
import type { Sample } from "../../data/dataset.js";
import { rowOf } from "../../data/sample-table.js";
import { splitSamples, type Barred, type Splits } from "../../data/splits/splits.js";
import { InputError } from "../../errors.js";
import {
  contactsWith,
  findLeaks,
  hasSeenAny,
  joinExposures,
  leakWarnings,
  type Contact,
  type Exposure,
} from "../../evaluate/leaks.js";
import { isLocalModel } from "../../models/start.js";
import { counted } from "../../phrases.js";
import type { Search, StoredRun } from "../../records/run-record.js";
import type { Plan } from "../../train/plan.js";
import type { Recipe } from "../../train/recipe.js";
import { findRun } from "../folders/report-records.js";
import type { Job } from "./job.js";
import { findOwnData, runData, unlessRefused } from "./recorded-data.js";

/** What these models have seen, and those that they started from. One that is no run's adds nothing. */
export async function exposureOfModels(job: Job, ...references: string[]): Promise<Exposure> {
  const exposures: Exposure[] = [];
  for (const reference of references.filter(isLocalModel)) {
    const run = await findRun(job.platform, reference);
    if (!run) continue;
    const search = searchFor(job, run.path, run.record);
    const own = await run.record.exposure(search);
    if (!own)
      job.note(
        `${reference} does not record which images it learnt from, so a leak from it would go unseen.`,
      );
    exposures.push(...(own ? [own] : []), await run.record.inherited(search));
  }
  return joinExposures(exposures);
}

export function exposureOfStart(job: Job, { init }: Recipe): Promise<Exposure> {
  return exposureOfModels(job, ...[init].flat());
}

/** What a run's starting model had seen when the run began. */
export function inheritedBy(job: Job, folder: string, run: StoredRun): Promise<Exposure> {
  return run.inherited(searchFor(job, folder, run));
}

function searchFor(job: Job, folder: string, run: StoredRun): Search {
  return {
    ownSamples: async () => (await unlessRefused(findOwnData(job, runData(folder, run))))?.own,
    exposureOfStart: () => exposureOfStart(job, run.recipe),
  };
}

export async function leaksInto(samples: Sample[], seen: Exposure, noun?: string): Promise<string[]> {
  return leakWarnings(await findLeaks(seen, samples.map(rowOf)), samples.length, noun);
}

/**
 * The samples to score a model on: those whose group has no file that it has seen. If there are none it is all of
 * them, since the user then asks how well it fits what it learnt from, and `leaks` says so.
 */
export async function unseenAmong(
  samples: Sample[],
  seen: Exposure,
): Promise<{ samples: Sample[]; leaks: string[] }> {
  const rows = samples.map(rowOf);
  const contacts = [await contactsWith(seen.train, rows), await contactsWith(seen.validation, rows)];
  const met = samples.filter((_, at) => contacts.some((each) => each[at] === "image"));
  const metGroups = new Set(met.map(({ group }) => group));
  const unseen = samples.filter(({ group }) => !metGroups.has(group));
  if (met.length === 0 || unseen.length === 0) return { samples, leaks: await leaksInto(samples, seen) };
  const avoided =
    `Leak avoided: ${met.length} of the ${counted(samples.length, "image")} trained or validated this model or one that it started from. ` +
    `Their groups are left out, and the scores are of the other ${counted(unseen.length, "image")}.`;
  return { samples: unseen, leaks: [avoided, ...(await leaksInto(unseen, seen))] };
}

/** The validation groups are meant to choose the epoch, so only training on them is a leak. */
export async function leaksIntoValidation(samples: Sample[], seen: Exposure): Promise<string[]> {
  const { train } = await findLeaks(seen, samples.map(rowOf));
  return leakWarnings({ train, validation: { images: 0, byGroup: 0 } }, samples.length, "validation image");
}

/** Draws the held-out groups from those that the starting model has not seen, where the data allows, and notes what leaks remain. */
export async function clearOf(inherited: Exposure, plan: Plan): Promise<Plan> {
  if (!hasSeenAny(inherited)) return plan;
  const splits = await drawClear(plan, inherited);
  const planned = new Set([...plan.splits.validation, ...plan.splits.test]);
  const moved = splits.train.filter((sample) => planned.has(sample)).length;
  const notes = [
    ...(moved > 0
      ? [
          `The starting model has seen some of this data, so other groups are held out in place of ${counted(moved, "image")}.`,
        ]
      : []),
    ...(await leaksIntoValidation(splits.validation, inherited)),
    ...(await leaksInto(splits.test, inherited, "test image")),
  ];
  return { ...plan, splits, notes: [...plan.notes, ...notes] };
}

async function drawClear(
  { dataset: { samples }, recipe, splits }: Plan,
  inherited: Exposure,
): Promise<Splits> {
  const trained = await contactsWith(inherited.train, samples.map(rowOf));
  const validated = await contactsWith(inherited.validation, samples.map(rowOf));
  // From the strictest. Two hospitals may both number their patients from 1, so names are the first to give way.
  const bars = (...contacts: Contact[][]): Set<string>[] =>
    [["image", "group"], ["image"], []].map((kinds: (string | undefined)[]) => {
      const seen = samples.filter((_, at) => contacts.some((each) => kinds.includes(each[at])));
      return new Set(seen.map(({ group }) => group));
    });
  const attempts: Barred[] = bars(trained, validated).flatMap((test) =>
    bars(trained).map((validation) => ({ test, validation })),
  );
  for (const barred of attempts) {
    try {
      return splitSamples(samples, recipe, barred);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return splits;
}
