// From a study's or a run's folder to what its report shows.
import type { Sample } from "../../data/dataset.js";
import { columnValues } from "../../data/labels.js";
import { HELD_OUT } from "../../data/splits/folds.js";
import { InputError, option } from "../../errors.js";
import { hashSplits, type Lineage } from "../../evaluate/lineage.js";
import { asksForDecision } from "../../evaluate/operating-point.js";
import type { Device } from "../../gpu/device.js";
import { isLocalModel } from "../../models/start.js";
import type { Findings, ScoredSet, Variant } from "../../report/findings.js";
import type { Recipe } from "../../train/recipe.js";
import { isFinished } from "../../train/run.js";
import { readClassifiers, readRun, variantOf } from "../folders/report-records.js";
import { readStudy } from "../folders/study-folder.js";
import type { StudyRecord } from "../folders/study-record.js";
import { withDecision } from "./decision.js";
import type { Job } from "./job.js";
import { ancestryOf, leaksInto, leaksIntoValidation, lineageOf } from "./leaks.js";
import type { ReportData } from "./report-data.js";
import { Scorer, type Contender, type ReportSettings } from "./report-scorer.js";

type Found = Omit<Findings, "name" | "version">;

export function findingsOf(
  job: Job,
  device: Device,
  data: ReportData,
  settings: ReportSettings,
): Promise<Found> {
  const samples = [...(data.internal?.data.samples ?? []), ...(data.external?.samples ?? [])];
  for (const column of settings.by) columnValues(samples, column);
  return data.kind === "study"
    ? studyFindings(job, device, data, settings)
    : runFindings(job, device, data, settings);
}

async function runFindings(
  job: Job,
  device: Device,
  data: ReportData & { kind: "run" },
  settings: ReportSettings,
): Promise<Found> {
  const { folder, internal, external } = data;
  const run = await readRun(job.platform, folder);
  const { recipe, log } = run;
  const bench = { job, device, modality: recipe.modality };
  const model = await withDecision(bench, folder, await job.readModel(folder), settings);
  const lineage = await lineageOf(job, folder);
  const contender = { variant: variantOf("Model", [run], [model]), models: [model] };
  const scorer = new Scorer(job, device, folder, [contender], model.classes, settings);

  const finished = isFinished(log, recipe);
  const common = commonFindings(data, [contender.variant], lineage.length > 1);
  if (!finished)
    common.cautions.push(`This run is unfinished: it has done ${log.length} of its ${recipe.epochs} epochs.`);
  const outside = external && {
    ...external,
    ...(await scorer.score(external.samples, await leaksInto(external.samples, lineage))),
  };
  // The test groups stay unseen until training is over.
  const parts = finished ? (["test", "validation"] as const) : (["validation"] as const);
  const kind = parts.find((part) => internal?.own[part].length);
  if (!internal || !kind) {
    if (outside) return { ...common, ...(await scorer.alone(outside)) };
    return { ...common, samples: internal!.data.samples, basis: { kind: "nothing", splits: internal!.own } };
  }

  const samples = internal.own[kind];
  const leaks = await (kind === "test"
    ? leaksInto(samples, lineage, "test image")
    : leaksIntoValidation(samples, lineage));
  const set = await scorer.score(samples, leaks);
  return {
    ...common,
    samples: internal.data.samples,
    basis: { kind, splits: internal.own },
    scored: { ...set, closeUps: await scorer.closeUps(set.predictions, samples) },
    external: outside,
  };
}

async function studyFindings(
  job: Job,
  device: Device,
  data: ReportData & { kind: "study" },
  settings: ReportSettings,
): Promise<Found> {
  const { folder, internal, external } = data;
  if (asksForDecision(settings)) {
    throw new InputError(
      `Each fold of a study has an operating point of its own. Repeat the study with ${option("positive")} and ${option("threshold")}: nothing is trained again.`,
    );
  }
  const { record, runs, test, ...folds } = await readStudy(job.platform, folder, settings);
  const contenders: Contender[] = [];
  const lineages: Lineage[] = [];
  for (const { name } of record.variants) {
    const paths = runs.filter(({ variant }) => variant === name).map(({ path }) => path);
    const own = await Promise.all(paths.map((path) => readRun(job.platform, path)));
    const models = await readClassifiers(job, paths);
    contenders.push({ variant: { ...variantOf(name, own, models), seeds: folds.results.seeds }, models });
    for (const { lineage, recipe } of own)
      lineages.push(lineage ?? (await lineageOfOldFold(job, record, recipe, internal?.own)));
  }
  const scorer = new Scorer(job, device, folder, contenders, record.classes, {
    ...settings,
    primary: folds.results.primary,
  });
  const ancestry = lineages.flatMap((lineage) => lineage.slice(1));
  const common = commonFindings(
    data,
    contenders.map(({ variant }) => variant),
    ancestry.length > 0,
  );
  const outside = external && {
    ...external,
    ...(await scorer.score(external.samples, await leaksInto(external.samples, lineages.flat()))),
  };
  if (!internal) return { ...common, ...(await scorer.alone(outside!)) };

  const samples = internal.own;
  const sampleFolds = record.samples.map(({ fold }) => fold);
  const setOf = async (outcome: typeof folds, heldOut: boolean): Promise<ScoredSet> => {
    const scored = samples.filter((_, at) => (sampleFolds[at] === HELD_OUT) === heldOut);
    const subgroups = scorer.subgroups(outcome.predictions, samples);
    return { ...outcome, subgroups, leaks: await leaksInto(scored, ancestry) };
  };
  return {
    ...common,
    samples,
    basis: { kind: "folds", folds: record.folds, sampleFolds },
    scored: {
      ...(await setOf(folds, false)),
      test: test && (await setOf(test, true)),
      closeUps: await scorer.closeUps(folds.predictions, samples),
    },
    external: outside,
  };
}

/** A study from before splits were stored: together, its folds learnt from all that was not held out. */
async function lineageOfOldFold(
  job: Job,
  record: StudyRecord,
  recipe: Recipe,
  samples: Sample[] = [],
): Promise<Lineage> {
  const train = samples.filter((_, at) => record.samples[at].fold !== HELD_OUT);
  return [await hashSplits({ train, validation: [], test: [] }), ...(await ancestryOf(job, recipe))];
}

function commonFindings(
  { internal, external, mapLabel }: ReportData,
  variants: Variant[],
  knowsAncestors: boolean,
): Required<Pick<Found, "warnings" | "cautions" | "variants">> & Pick<Found, "mapLabel"> {
  const cautions: string[] = [];
  if (!internal)
    cautions.push("The model's own data could not be found, so this report lacks the internal result.");
  if (!knowsAncestors && variants.some(({ recipe }) => [recipe.init].flat().some(isLocalModel)))
    cautions.push(
      "The starting model does not record which images it learnt from, so a leak from it would go unseen.",
    );
  return {
    warnings: [...(internal?.data.warnings ?? []), ...(external?.warnings ?? [])],
    cautions,
    variants,
    mapLabel,
  };
}
