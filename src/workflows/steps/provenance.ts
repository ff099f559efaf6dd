// The step that ends a run by storing, with its model, what that learnt from.
import { groupBy } from "../../collections.js";
import type { Sample } from "../../data/dataset.js";
import { groupingOf } from "../../data/groups/grouping.js";
import { infers } from "../../data/reading.js";
import { groupCount, patientCount } from "../../evaluate/cases.js";
import { Classifier } from "../../evaluate/classifier.js";
import { FEWEST_PATIENTS, fitOutOfDistribution } from "../../evaluate/out-of-distribution/fit.js";
import { describeImages, withLayers } from "../../evaluate/out-of-distribution/score.js";
import type { Device } from "../../gpu/device.js";
import { impartialLayers } from "../../models/early-features.js";
import { definitionOf } from "../../models/families.js";
import { isLocalModel } from "../../models/start.js";
import type { Description, OutOfDistribution, Provenance, StoredModel } from "../../models/stored.js";
import { Random } from "../../random.js";
import { frozenBlocksOf } from "../../train/freezing.js";
import type { Plan } from "../../train/plan.js";
import { readingOf } from "../../train/reading.js";
import type { DataSource } from "../../records/source.js";
import type { Job } from "./job.js";
import type { TrainedRun } from "./train-run.js";

/** How many images are described. With half as many, the cut-off was often too high by chance. */
const MOST_IMAGES = 512;

/** For a run whose training is done. One that has its provenance is left as it is, unless that may give images away. */
export async function recordProvenance(
  job: Job,
  plan: Plan,
  { folder, source, warns = true, device }: Omit<TrainedRun, "log"> & { source: DataSource; warns?: boolean },
): Promise<void> {
  const model = await job.readModel(folder.modelPath);
  if (model.provenance && model.likeness?.membershipAuc !== null) return;
  const { train } = plan.splits;
  const { init } = plan.recipe;
  const provenance: Provenance = {
    images: model.classes.map((name) => train.filter(({ label }) => label === name).length),
    groups: groupCount(train),
    grouping: groupingOf(plan.dataset.samples),
    start: init === "none" ? [] : [init].flat().map((each) => (isLocalModel(each) ? null : each)),
  };
  const likeness =
    warns && !model.pooling ? await describeTrainingImages(job, plan, device, model) : undefined;
  const { frameRate, mapLabel } = source;
  // Where no depth is looked for in the data, 16-bit files are read at their full range.
  const reading = {
    ...(!infers(source) && { bitDepth: 16 }),
    ...readingOf(plan),
    ...(!source.bitDepth && plan.dataset.bitDepth && { fillsDepth: true }),
    frameRate,
    mapLabel,
    described: descriptionIn(source),
  };
  await folder.saveModel({ ...model, reading, provenance, likeness });
}

/** A pattern that takes in folders may hold one's name, and a model is handed out. */
function descriptionIn({ columns, oneHot, pairedWhen, groupFrom }: DataSource): Description | undefined {
  const description = {
    columns,
    oneHot,
    pairedWhen,
    groupFrom: groupFrom?.includes("/") ? undefined : groupFrom,
  };
  return Object.values(description).some(Boolean) ? description : undefined;
}

async function describeTrainingImages(
  job: Job,
  { dataset, splits: { train, validation }, recipe }: Plan,
  device: Device,
  model: StoredModel,
): Promise<OutOfDistribution | undefined> {
  const samples = evenlyOverGroups([...train, ...validation], new Random("out of distribution", recipe.seed));
  if (patientCount(samples) < FEWEST_PATIENTS) return undefined;
  const classifier = await Classifier.load(device, model, { earlyFeatures: true });
  try {
    const described = await describeImages(
      classifier.predictor,
      samples,
      (sample) => dataset.picture(sample, recipe.modality, "evaluation"),
      job.progress("Describing the training images"),
    );
    const layers = impartialLayers(definitionOf(model.architecture), frozenBlocksOf(recipe));
    return fitOutOfDistribution(
      described.map(({ traits }, at) => ({ traits: withLayers(layers, traits), group: samples[at].group })),
    );
  } finally {
    classifier.dispose();
  }
}

/** Takes one image of each group, then a second of each, and so on, so that no patient stands out by their number. */
function evenlyOverGroups(samples: Sample[], random: Random): Sample[] {
  return [...groupBy(random.shuffled(samples), ({ group }) => group).values()]
    .flatMap((members) => members.map((sample, turn) => ({ sample, turn })))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, MOST_IMAGES)
    .map(({ sample }) => sample);
}
