import { z } from "zod";
import { type Box, imageName, type ImageSource, type Modality, type Picture } from "../data/dataset.js";
import { DarkImages } from "../data/images/bit-depth.js";
import { boxText } from "../data/images/boxes.js";
import { readInOrder } from "../data/images/in-order.js";
import { refuseIfAny } from "../data/inspect.js";
import { focalPlaneNotes } from "../data/slides/tiles.js";
import { mayBeFilm } from "../data/sources/files.js";
import { type Entry, inItsRow, maskMisfit } from "../data/sources/listing.js";
import { listSamples } from "../data/sources/sources.js";
import { InputError, option } from "../errors.js";
import { preprocessingOf } from "../evaluate/classifier.js";
import { withValues } from "../evaluate/covariates/covariates.js";
import { ShiftTest } from "../evaluate/out-of-distribution/shift.js";
import type { Predicting, Prediction } from "../evaluate/predictor.js";
import { featureWidthOf } from "../models/layout.js";
import type { StoredModel } from "../models/stored.js";
import { modelsIn, readClassifiers } from "./folders/report-records.js";
import type { Platform } from "./platform.js";
import { suitedTo } from "./steps/covariates.js";
import { announceData, readingOptions, sourceOf } from "./steps/data.js";
import { deviceOptions, forInference, onDevice } from "./steps/device.js";
import { checkOptions, Job, jobOptions, pathOption, pathsOption } from "./steps/job.js";
import { modelReadingOptions, readingFor, refuseWholeFrames } from "./steps/model-reading.js";
import { predictEachCase } from "./steps/predict-cases.js";
import { answerFor, GroupMean, outOfDistributionKeys, type PredictionRow } from "./steps/prediction-rows.js";
import { ensembleOf, withPredictor, viewsOption } from "./steps/scoring.js";

export const predictOptions = z.strictObject({
  /** A model's or a run's folder, `hf:OWNER/NAME`, or a study or one of its variants, whose folds predict together. */
  model: pathOption,
  /** Files, folders or manifests. A manifest needs no labels. */
  images: pathsOption,
  ...modelReadingOptions,
  views: viewsOption,
  features: z.boolean().default(false).meta({ section: "Results", help: "add what the model's head reads" }),
  byGroup: z
    .boolean()
    .default(false)
    .meta({ help: "one answer for each group, or else for each file, from the mean of its probabilities" }),
  /** Takes the rows as they are done, and is waited for. They are then not kept, and the result is empty. */
  onRows: z
    .custom<(rows: PredictionRow[]) => void | Promise<void>>(
      (value) => typeof value === "function",
      "must be a function",
    )
    .optional(),
  ...readingOptions,
  ...deviceOptions,
  ...jobOptions,
});

export type PredictOptions = z.input<typeof predictOptions>;
type Request = z.output<typeof predictOptions> & { modality: Modality };

/** As many as the predictor runs at once. */
const BATCH = 32;

/** One image or frame, on its way to a row. It ends with a prediction or an error. */
interface Outcome {
  entry: Entry;
  image: string;
  time?: number;
  /** How many entries have no more outcomes to come. */
  finished: number;
  picture?: Picture;
  prediction?: Partial<Prediction> & Pick<Prediction, "probabilities">;
  outOfDistribution?: number;
  error?: string;
}

/** Classifies images, in the order given. One that cannot be read gets a row that says why. */
export async function predict(platform: Platform, given: PredictOptions): Promise<PredictionRow[]> {
  const checked = checkOptions(predictOptions, given);
  const job = new Job(platform, checked);
  const stored = await readClassifiers(job, await modelsIn(platform, checked.model));
  const options = await readingFor(job, stored[0], checked, checked.images);
  if (options.features && stored.length > 1)
    throw new InputError(
      `Each fold has features of its own. For ${option("features")}, give one fold's folder.`,
    );
  const kept: PredictionRow[] = [];
  const { onRows = (rows) => void kept.push(...rows) } = options;
  if (stored[0].pooling) {
    await predictEachCase(job, stored, sourceOf({ ...options, data: options.images }), {
      ...options,
      onRows,
    });
    return kept;
  }
  const entries = await listEntries(job, options);
  const models = suitedTo(job, stored, entries);
  const model = { ...models[0], decision: ensembleOf(models).decision };
  // Of a study's folds, the first alone scores how far each image is out of distribution.
  const shift = model.likeness && new ShiftTest(model.likeness);
  const usable = entries.flatMap(({ sample, problems, whole }) =>
    problems.length === 0 && !whole ? sample : [],
  );
  refuseWholeFrames(model.reading, usable, options);
  job.emit({
    kind: "predicting",
    model: { classes: model.classes, decision: model.decision },
    byGroup: options.byGroup,
    groups: entries.some(({ sample }) => sample.group),
    boxes: entries.some(({ sample }) => boxOf(sample[options.modality])),
    times: entries.some(({ sample }) => mayBeFilm((sample[options.modality] ?? sample.image).path)),
    features: options.features ? featureWidthOf(model.architecture) : 0,
    likeness: shift !== undefined,
  });

  await onDevice(job, forInference(options), (device) =>
    withPredictor(
      device,
      models,
      async (predictor) => {
        const batches = predicted(predictor, read(job, model, entries, options), options);
        const rowsOf = options.byGroup
          ? groupRows(model, entries, options.modality)
          : imageRows(model, options.modality);
        const onProgress = job.progress("Predicting");
        for await (const { outcomes, finished = entries.length } of batches) {
          for (const { outOfDistribution, entry } of outcomes)
            if (outOfDistribution !== undefined)
              shift?.add(outOfDistribution, entry.sample.group || entry.sample.origin);
          for (const { prediction, entry } of outcomes)
            if (prediction)
              [prediction.probabilities] = withValues(models, [entry.sample], [prediction.probabilities]);
          await onRows(rowsOf(outcomes, finished));
          onProgress(finished, entries.length);
        }
      },
      options.views,
    ),
  );
  if (options.byGroup && model.decision?.confidence && !model.decision.byGroup)
    job.note(
      "The threshold was chosen on single images, so its target may not hold for the mean of several.",
    );
  if (shift) job.note(...shift.flagged(), ...shift.warnings());
  return kept;
}

async function listEntries(job: Job, options: Request): Promise<Entry[]> {
  const { paths, ...reading } = sourceOf({ ...options, data: options.images });
  const listing = await listSamples(job.platform, paths, {
    ...reading,
    // A stream cannot look ahead for the depth that all of its files share.
    bitDepth: options.bitDepth ?? "auto",
    modalities: [options.modality],
    unlabelled: true,
  });
  const { readings, entries, passedOver } = listing;
  announceData(job, { readings, found: entries.length + passedOver, skipped: passedOver });
  refuseIfAny(listing.problems);
  job.note(...listing.warnings);
  if (options.modality === "paired") {
    if (entries.length > 0 && !entries.some(({ sample }) => sample.paired)) {
      throw new InputError(
        `The data has no paired images. Give a sheet with a "paired" column. If these images are of that kind, read them with ${option("modality", "image")}.`,
      );
    }
    for (const { sample, problems } of listing.entries)
      if (!sample.paired) problems.push(`${sample.origin}: it has no paired image.`);
  }
  return listing.entries;
}

async function* read(
  job: Job,
  model: StoredModel,
  entries: Entry[],
  { modality, frameRate, bitDepth }: Request,
): AsyncGenerator<Outcome> {
  const sources = entries.map(({ sample, problems }) =>
    problems.length === 0 ? sample[modality] : undefined,
  );
  const views = { names: ["evaluation" as const], preprocessing: preprocessingOf(model) };
  const dark = typeof bitDepth === "number" ? new DarkImages(bitDepth) : undefined;
  const notes = new Set<string>();
  for await (const { index, answer, finished } of readInOrder(job.platform, sources, { views, frameRate })) {
    job.signal.throwIfAborted();
    const entry = entries[index];
    const source = entry.sample[modality] ?? entry.sample.image;
    const failed = (error: string): Outcome => ({ entry, finished, image: imageName(source), error });
    if (!answer) yield failed(entry.problems.join(" "));
    else if ("problem" in answer) yield failed(inItsRow(entry.sample, answer.problem));
    else {
      const misfit = modality === "image" && maskMisfit(entry, answer.size);
      dark?.add(source.path, answer.brightest);
      for (const note of focalPlaneNotes(source.path, answer.slide)) notes.add(note);
      const tile = answer.tile && { box: answer.tile, isTile: true as const };
      const image = imageName({ ...source, frame: answer.frame ?? source.frame, ...tile });
      yield misfit
        ? failed(misfit)
        : { entry, finished, image, time: answer.time, picture: answer.pictures[0] };
    }
  }
  job.note(...(dark?.warnings() ?? []), ...notes);
}

/** Runs the model on full batches, so that one program serves them all. The last has no `finished`. */
async function* predicted(
  predictor: Predicting,
  incoming: AsyncIterable<Outcome>,
  { features: withFeatures }: { features: boolean },
): AsyncGenerator<{ outcomes: Outcome[]; finished?: number }> {
  let [outcomes, readable]: Outcome[][] = [[], []];
  async function take(): Promise<Outcome[]> {
    const predictions = await predictor.predict(readable, ({ picture }) => picture!);
    for (const [at, { probabilities, features, outOfDistribution }] of predictions.entries()) {
      const outcome = readable[at];
      outcome.prediction = withFeatures ? { probabilities, features } : { probabilities };
      outcome.outOfDistribution = outOfDistribution;
    }
    const done = outcomes;
    [outcomes, readable] = [[], []];
    return done;
  }
  for await (const outcome of incoming) {
    outcomes.push(outcome);
    if (outcome.picture) readable.push(outcome);
    if (readable.length === BATCH || outcomes.length === BATCH ** 2)
      yield { outcomes: await take(), finished: outcome.finished };
  }
  yield { outcomes: await take() };
}

/** A tile's box is already in its name. */
function boxOf(source?: ImageSource): Box | undefined {
  return source?.isTile ? undefined : source?.box;
}

type RowMaker = (outcomes: Outcome[], finished: number) => PredictionRow[];

function imageRows(model: StoredModel, modality: Modality): RowMaker {
  return (outcomes) =>
    outcomes.map(({ entry: { sample }, image, time, prediction, outOfDistribution, error }) => {
      const [{ group }, box] = [sample, boxOf(sample[modality])];
      return {
        image,
        ...answerFor(model, prediction),
        ...(group && { group }),
        ...(box && { box: boxText(box) }),
        ...(error && { error }),
        ...outOfDistributionKeys(outOfDistribution),
        ...(time !== undefined && { time }),
      };
    });
}

/** A group's row comes as soon as its last image is done. */
function groupRows(model: StoredModel, entries: Entry[], modality: Modality): RowMaker {
  const groupOf = ({ sample }: Entry): string => sample.group || sample[modality]?.path || sample.origin;
  const lastOf = new Map(entries.map((entry, index) => [groupOf(entry), index]));
  const open = new Map<string, GroupMean>();
  let next = 0;
  return (outcomes, finished) => {
    for (const { entry, prediction = {}, outOfDistribution, error } of outcomes) {
      if (!open.has(groupOf(entry))) open.set(groupOf(entry), new GroupMean());
      open.get(groupOf(entry))!.add(prediction, error, outOfDistributionKeys(outOfDistribution).unlike);
    }
    const rows: PredictionRow[] = [];
    for (; next < finished; next++) {
      const group = groupOf(entries[next]);
      if (lastOf.get(group) !== next) continue;
      rows.push(open.get(group)!.row(group, model));
      open.delete(group);
    }
    return rows;
  };
}
