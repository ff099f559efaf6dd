// Damage inside a slide shows only when its tiles are decoded, which may be hours after the data was read.
import { distinct } from "../../collections.js";
import { itemsOf } from "../../data/bags/gather.js";
import type { Dataset, Sample } from "../../data/dataset.js";
import { tellsOfDamage } from "../../data/images/refusals.js";
import { refuseIfAny } from "../../data/inspect.js";
import { leftOutWarnings } from "../../data/slides/damage.js";
import { isFeatureFile } from "../../data/slides/names.js";
import { InputError } from "../../errors.js";
import type { StoredModel } from "../../models/stored.js";
import { BagEncoder } from "../../train/bags/bag-encoder.js";
import { startingModel, type Design } from "../../train/design.js";
import { FeatureFolder } from "../folders/feature-folder.js";
import { Place } from "../folders/place.js";
import { answerCases, type CaseAnswer, type CaseBench } from "./case-answers.js";
import { onDevice, type DeviceRequest } from "./device.js";
import type { Job } from "./job.js";

/**
 * Encodes a new job's slides before it records its samples, and gives the digests of those that prove damaged.
 * The features are kept in `out`, where the job's runs find them.
 */
export async function encodeSlidesFirst(
  job: Job,
  design: Design,
  { samples, classes, reader }: Dataset,
  request: DeviceRequest & { out: string },
): Promise<string[]> {
  const withSlides = samples.filter((sample) => slidesOf(sample).length > 0);
  if (!design.recipe.pool || withSlides.length === 0) return [];
  await new Place(job.platform, request.out).begin();
  const { bags } = new FeatureFolder(job.platform, request.out);
  const encoded = await onDevice(job, { ...request, precision: design.recipe.precision }, async (device) => {
    const encoder = new BagEncoder(device, await startingModel(device, design, classes), reader, bags);
    return encoder
      .encode(itemsOf(withSlides), job.progress("Computing the slides' features"))
      .finally(() => encoder.dispose());
  });
  return encoded.flatMap((each, at) => ("problem" in each ? damagedIn(withSlides[at], each.problem) : []));
}

/** Passes over the cases that have a damaged slide, unless all do, and refuses any other that cannot be read. */
export async function* answerSoundCases(
  bench: CaseBench,
  models: StoredModel[],
  samples: Sample[],
  onDamage: (warnings: string[]) => void,
): AsyncGenerator<{ sample: Sample; answer: CaseAnswer }> {
  const problems: string[] = [];
  let next = 0;
  for await (const answer of answerCases(bench, models, samples)) {
    const sample = samples[next++];
    if (!("problem" in answer)) yield { sample, answer };
    else if (damagedIn(sample, answer.problem).length > 0) problems.push(answer.problem);
    else throw new InputError(answer.problem);
  }
  if (problems.length === samples.length) refuseIfAny(problems);
  onDamage(leftOutWarnings(problems));
}

/** The digest of the case's slide that this problem calls damaged, if there is one. */
function damagedIn(sample: Sample, problem: string): string[] {
  if (!tellsOfDamage(problem)) return [];
  return distinct(
    slidesOf(sample).flatMap(({ path, digest }) => (problem.includes(`${path} `) ? digest! : [])),
  );
}

function slidesOf({ items = [] }: Sample): NonNullable<Sample["items"]> {
  return items.filter(({ isTile, path }) => isTile && !isFeatureFile(path));
}
