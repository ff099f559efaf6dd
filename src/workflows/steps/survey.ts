// Finds the facts that the `auto` recipe is chosen by, before the data is read at the model's own size.
import type { z } from "zod";
import type { ImageSource, Modality, Sample } from "../../data/dataset.js";
import { inferPatients } from "../../data/groups/patients.js";
import { commonestLook, lookOf, type Look } from "../../data/images/look.js";
import { readPicture } from "../../data/images/prepare.js";
import { refuseIfAny } from "../../data/inspect.js";
import { findsPatients } from "../../data/reading.js";
import type { Entry } from "../../data/sources/listing.js";
import { listSamples } from "../../data/sources/sources.js";
import type { DataSource } from "../../records/source.js";
import { countsIn, type Facts } from "../../train/auto.js";
import type { Recipe } from "../../train/recipe.js";
import { announceData, inspectData, sourceOf, type dataOptions } from "./data.js";
import type { DeviceRequest } from "./device.js";
import type { Job } from "./job.js";
import { ANY_PREPROCESSING } from "./recorded-data.js";

export type SurveyRequest = z.output<z.ZodObject<typeof dataOptions>> &
  DeviceRequest & { sizedFor?: Facts["adapter"] };

/** Enough to tell their usual size and colour. */
const PICTURES_SEEN = 32;

/** A study's variants share one survey. */
const surveys = new WeakMap<Job, Promise<Facts>>();

/** A `lenient` survey makes do with the usable samples, and with no device, as `check` must. */
export function survey(job: Job, request: SurveyRequest, recipe: Recipe, lenient: boolean): Promise<Facts> {
  if (!surveys.has(job)) surveys.set(job, findFacts(job, request, recipe, lenient));
  return surveys.get(job)!;
}

async function findFacts(
  job: Job,
  request: SurveyRequest,
  { pool, modality }: Recipe,
  lenient: boolean,
): Promise<Facts> {
  const source = sourceOf(request);
  // The paired images are only listed, since a run that does not use them must not fail on one.
  const { entries } = await listSamples(job.platform, source.paths, {
    ...source,
    modalities: ["image", "paired"],
  });
  if (pool && findsPatients({ ...source, modalities: [modality] })) inferPatients(entries, {});
  const data = pool ? factsOfCases(entries) : await factsOfImages(job, source, modality, lenient);
  const adapter = await adapterKind(job, request).catch((error: unknown) => {
    if (lenient) return "cpu" as const;
    throw error;
  });
  return { ...data, hasPairs: !pool && entries.some(({ sample }) => sample.paired), adapter };
}

type DataFacts = Omit<Facts, "hasPairs" | "adapter">;

/** Nothing is chosen by what the data itself holds out. */
function isForTraining({ split = "train" }: Sample): boolean {
  return split === "train";
}

async function factsOfImages(
  job: Job,
  source: DataSource,
  modality: Modality,
  lenient: boolean,
): Promise<DataFacts> {
  const needs = {
    views: [],
    preprocessing: ANY_PREPROCESSING,
    modalities: [modality],
    skipsDamagedSlides: true,
  };
  const { dataset, problems, ...tally } = await inspectData(job, source, needs);
  await dataset.close();
  if (!lenient) {
    announceData(job, tally);
    refuseIfAny(problems);
  }
  const samples = dataset.samples.filter(isForTraining);
  return {
    ...countsIn(samples),
    ...(await glanceAt(
      job,
      samples.map((sample) => sample[modality]!),
    )),
  };
}

/** Cases may hold millions of pictures, so their facts come from the listing alone. */
function factsOfCases(entries: Entry[]): DataFacts {
  const labels = new Map<string, string>();
  for (const { sample } of entries)
    if (isForTraining(sample)) labels.set(sample.group || sample.image.path, sample.label);
  const cases = entries.some(({ whole }) => whole) ? "slides" : "pictures";
  return { ...countsIn([...labels].map(([group, label]) => ({ group, label }))), cases };
}

/** The pictures are picked by their digests, so that neither the files' names nor their order matters. */
async function glanceAt(job: Job, images: ImageSource[]): Promise<Pick<Facts, "side" | "look">> {
  const ordered = images.toSorted((one, other) => one.digest!.localeCompare(other.digest!, "en"));
  const stride = Math.ceil(ordered.length / PICTURES_SEEN);
  const [sides, looks]: [number[], Look[]] = [[], []];
  for (const image of ordered.filter((_, at) => at % stride === 0)) {
    job.signal.throwIfAborted();
    const picture = await readPicture(job.platform, image);
    sides.push(Math.round(Math.sqrt(picture.width * picture.height)));
    looks.push(lookOf(picture));
  }
  return { side: sides.sort((one, other) => one - other)[sides.length >> 1], look: commonestLook(looks) };
}

async function adapterKind(job: Job, request: SurveyRequest): Promise<Facts["adapter"]> {
  const { sizedFor, device, core, adapter } = request;
  if (sizedFor) return sizedFor;
  const opened = device ?? (await job.platform.openDevice({ core, adapter }));
  if (!device) opened.destroy();
  return opened.adapter.software ? "cpu" : "gpu";
}
