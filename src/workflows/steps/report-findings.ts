// From a study's or a run's folder to what its report shows.
import type { Dataset, Sample } from "../../data/dataset.js";
import { counted } from "../../phrases.js";
import { listSamples } from "../../data/sources/sources.js";
import { splitSamples } from "../../data/splits/splits.js";
import { InputError } from "../../errors.js";
import type { Device } from "../../gpu/device.js";
import type { Basis, CloseUp, Findings, Variant } from "../../report/findings.js";
import { isFinished } from "../../train/run.js";
import { studyResults } from "../../study/results.js";
import { closeUpOf, predictAll, type Bench } from "./report-close-ups.js";
import { dataChanged, readRunRecord, readVariant } from "../folders/report-records.js";
import { digestOfSplits, type RunRecord } from "../folders/run-record.js";
import { readStudy } from "../folders/study-folder.js";
import type { Job } from "./job.js";

export interface ReportSettings {
  /** Whether the page may hold images of the data. */
  images: boolean;
  /** Where a run's other data came from, for the page to name. */
  paths?: string[];
}

type Found = Omit<Findings, "name" | "version" | "samples">;

export async function studyFindings(
  job: Job,
  folder: string,
  dataset: Dataset,
  device: Device,
  settings: ReportSettings,
): Promise<Found> {
  const { record, runs, predictions, results, test } = await readStudy(job.platform, folder);
  if (record.data !== dataset.fingerprint) throw dataChanged(folder);

  const variants: Variant[] = [];
  const closeUps: CloseUp[] = [];
  for (const { name } of record.variants) {
    const paths = runs.filter(({ variant }) => variant === name).map(({ path }) => path);
    const { variant, model } = await readVariant(job, paths, name);
    const bench = {
      ...settings,
      job,
      device,
      model,
      modality: variant.recipe.modality,
      samples: dataset.samples,
    };
    const own = predictions.filter((prediction) => prediction.variant === name);
    variants.push(variant);
    closeUps.push(await closeUpOf(bench, own, results.classes));
  }
  const basis: Basis = { kind: "folds", folds: record.folds };
  const scored = { results, predictions, closeUps, test: test?.results };
  return { basis, warnings: dataset.warnings, variants, scored };
}

export async function runFindings(
  job: Job,
  folder: string,
  dataset: Dataset,
  device: Device,
  settings: ReportSettings,
): Promise<Found> {
  const record = await readRunRecord(job.platform, folder);
  const { variant, model } = await readVariant(job, [folder]);
  const { recipe, runs } = variant;
  const warnings = [...dataset.warnings];
  const finished = isFinished(runs[0].log, recipe);
  if (!finished)
    warnings.push(
      `This run is unfinished: it has done ${runs[0].log.length} of its ${recipe.epochs} epochs.`,
    );

  let basis: Basis = { kind: "other", paths: settings.paths ?? [] };
  let scored = dataset.samples;
  if (record.data === dataset.fingerprint) {
    const splits = splitSamples(dataset.samples, recipe);
    if (record.splits && record.splits !== (await digestOfSplits({ dataset, splits }))) {
      throw new InputError(
        `The groups that ${folder} held out cannot be drawn again, as when it was one run of a study. Give other labelled data to score it on.`,
      );
    }
    // The test groups stay unseen until training is over.
    const parts = finished ? (["test", "validation"] as const) : (["validation"] as const);
    const kind = parts.find((part) => splits[part].length > 0);
    basis = { kind: kind ?? "nothing", splits };
    if (!kind) return { basis, warnings, variants: [variant] };
    scored = splits[kind];
  } else warnings.push(...(await overlapWarnings(job, record, scored)));

  const bench: Bench = { ...settings, job, device, model, modality: recipe.modality, samples: scored };
  const predictions = await predictAll(bench, variant.name);
  const results = studyResults(predictions, model.classes);
  const closeUps = [await closeUpOf(bench, predictions, model.classes)];
  return { basis, warnings, variants: [variant], scored: { results, predictions, closeUps } };
}

/** Other data may hold some of the run's own, which its listing shows if it is still where it was. */
async function overlapWarnings(
  { platform }: Job,
  { source, recipe }: RunRecord,
  samples: Sample[],
): Promise<string[]> {
  const { resolve } = platform.paths;
  const { entries } = await listSamples(platform, source?.paths ?? [], {
    ...source,
    modalities: [recipe.modality],
  });
  const files = new Set(entries.map(({ sample }) => resolve(sample.image.path)));
  const groups = new Set(entries.map(({ sample }) => sample.group));
  const shared = samples.filter(({ image, group }) => files.has(resolve(image.path)) || groups.has(group));
  if (shared.length === 0) return [];
  return [
    `The run's own data has the same file or group name as ${shared.length} of these ${counted(samples.length, "image")}. ` +
      "If the model trained on them, these scores flatter it.",
  ];
}
