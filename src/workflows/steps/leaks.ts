// What a model and its ancestors have seen, and keeping a new run's held-out groups clear of it.
import type { Sample } from "../../data/dataset.js";
import { splitSamples, type Barred, type Splits } from "../../data/splits/splits.js";
import { InputError } from "../../errors.js";
import {
  contactsWith,
  findLeaks,
  hashSplits,
  leakWarnings,
  splitsByHash,
  type Contact,
  type Lineage,
} from "../../evaluate/lineage.js";
import { isLocalModel } from "../../models/start.js";
import { counted } from "../../phrases.js";
import type { Plan } from "../../train/plan.js";
import type { Recipe } from "../../train/recipe.js";
import { findRun } from "../folders/report-records.js";
import type { RunRecord } from "../folders/run-record.js";
import type { Job } from "./job.js";
import { findOwnData, runData, unlessRefused } from "./recorded-data.js";

/** What these models have seen. One that is no run's adds nothing. */
export async function lineageOf(job: Job, ...references: string[]): Promise<Lineage> {
  const lineages: Lineage[] = [];
  for (const reference of references.filter(isLocalModel)) lineages.push(await readLineage(job, reference));
  return lineages.flat();
}

export function ancestryOf(job: Job, { init }: Recipe): Promise<Lineage> {
  return lineageOf(job, ...[init].flat());
}

/** A run from before splits were stored has them drawn again from its data. */
async function readLineage(job: Job, reference: string): Promise<Lineage> {
  const run = await findRun(job.platform, reference);
  if (!run) return [];
  const { path, record } = run;
  if (record.lineage) return record.lineage;
  const found = await unlessRefused(findOwnData(job, runData(path, record)));
  if (found) return [await hashSplits(found.own), ...(await ancestryOf(job, record.recipe))];
  job.note(`${reference} does not record which images it learnt from, so a leak from it would go unseen.`);
  return [];
}

export async function leaksInto(samples: Sample[], lineage: Lineage, noun?: string): Promise<string[]> {
  return leakWarnings(await findLeaks(lineage, samples), samples.length, noun);
}

/** The validation groups are meant to choose the epoch, so only training on them is a leak. */
export async function leaksIntoValidation(samples: Sample[], lineage: Lineage): Promise<string[]> {
  const { train } = await findLeaks(lineage, samples);
  return leakWarnings({ train, validation: { images: 0, byGroup: 0 } }, samples.length, "validation image");
}

/**
 * Draws the held-out groups from those that the starting model has not seen, as far as the data allows, and notes
 * what leaks remain. A run that has begun keeps its splits.
 */
export async function clearOf(ancestry: Lineage, plan: Plan, begun?: RunRecord): Promise<Plan> {
  const { samples } = plan.dataset;
  const stored = begun?.lineage && (await splitsByHash(samples, begun.lineage[0]));
  const splits = stored ?? (begun || ancestry.length === 0 ? plan.splits : await drawClear(plan, ancestry));
  const planned = new Set([...plan.splits.validation, ...plan.splits.test]);
  const moved = splits.train.filter((sample) => planned.has(sample)).length;
  const notes = [
    ...(moved > 0 && ancestry.length > 0
      ? [
          `The starting model has seen some of this data, so other groups are held out in place of ${counted(moved, "image")}.`,
        ]
      : []),
    ...(await leaksIntoValidation(splits.validation, ancestry)),
    ...(await leaksInto(splits.test, ancestry, "test image")),
  ];
  return { ...plan, splits, notes: [...plan.notes, ...notes] };
}

async function drawClear({ dataset: { samples }, recipe, splits }: Plan, ancestry: Lineage): Promise<Splits> {
  const trained = await contactsWith(ancestry, "train", samples);
  const validated = await contactsWith(ancestry, "validation", samples);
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
