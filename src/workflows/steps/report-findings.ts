// From a study's or a run's folder to what its report shows.
import { hasColumn } from "../../data/labels.js";
import { bySplit, rowOf } from "../../data/sample-table.js";
import { findShortcuts } from "../../data/shortcuts/shortcuts.js";
import { HELD_OUT } from "../../data/splits/folds.js";
import { exposureOf, hasSeenAny, joinExposures, type Exposure } from "../../evaluate/leaks.js";
import type { Device } from "../../gpu/device.js";
import { isLocalModel } from "../../models/start.js";
import { listed } from "../../phrases.js";
import type { Findings, ScoredSet, Variant } from "../../report/findings.js";
import { isFinished } from "../../train/run.js";
import { readClassifiers, readRun, variantOf } from "../folders/report-records.js";
import { readStudy } from "../folders/study-folder.js";
import { withDecision, withOwnDecision } from "./decision.js";
import type { Job } from "./job.js";
import { exposureOfModels, inheritedBy, leaksInto, leaksIntoValidation, unseenAmong } from "./leaks.js";
import type { ReportData } from "./report-data.js";
import { asRows, Scorer, withModels, type Contender, type ReportSettings } from "./report-scorer.js";

type Found = Omit<Findings, "name" | "version">;

export function findingsOf(
  job: Job,
  device: Device,
  data: ReportData,
  settings: ReportSettings,
): Promise<Found> {
  return data.kind === "study"
    ? studyFindings(job, device, data, settings)
    : runFindings(job, device, data, settings);
}

async function runFindings(
  job: Job,
  device: Device,
  data: ReportData,
  settings: ReportSettings,
): Promise<Found> {
  const { folder, internal, external, merge } = data;
  const run = await readRun(job.platform, folder);
  const { recipe, log } = run;
  const bench = { job, device, modality: recipe.modality };
  const model = await job.readModel(folder);
  const seen = await exposureOfModels(job, folder);
  const contenders: Contender[] = [];
  for (const row of asRows([{ variant: variantOf("Model", [run], [model]), models: [model] }]))
    contenders.push(
      withModels(row, [await withDecision(bench, folder, row.models[0], { ...settings, merge })]),
    );
  const scorer = new Scorer(job, device, data, contenders, merge?.classes ?? model.classes, settings);

  const finished = isFinished(log, recipe);
  const common = commonFindings(
    data,
    contenders.map(({ variant }) => variant),
    hasSeenAny(await inheritedBy(job, folder, run)),
  );
  if (!finished)
    common.cautions.push(`This run is unfinished: it has done ${log.length} of its ${recipe.epochs} epochs.`);
  const outside =
    external && (await scorer.external({ ...external, ...(await unseenAmong(external.samples, seen)) }));
  // The test groups stay unseen until training is over.
  const parts = finished ? (["test", "validation"] as const) : (["validation"] as const);
  const splits = bySplit(internal?.own ?? []);
  const kind = parts.find((part) => splits[part].length > 0);
  if (!internal || !kind) {
    if (outside) return { ...common, ...(await scorer.alone(outside)) };
    return { ...common, samples: internal!.data.samples, basis: { kind: "nothing", splits } };
  }

  const samples = merge?.samples(splits[kind]) ?? splits[kind];
  const leaks = await (kind === "test"
    ? leaksInto(samples, seen, "test image")
    : leaksIntoValidation(samples, seen));
  const set = await scorer.score(samples, leaks);
  return {
    ...common,
    samples: internal.data.samples,
    basis: { kind, splits },
    scored: { ...set, closeUps: await scorer.closeUps(set.predictions, samples) },
    external: outside,
  };
}

async function studyFindings(
  job: Job,
  device: Device,
  data: ReportData,
  settings: ReportSettings,
): Promise<Found> {
  const { folder, internal, external, merge } = data;
  const { record, runs, test, learningCurves, decisions, ...folds } = await readStudy(
    job.platform,
    folder,
    { ...settings, merge },
    internal?.own,
  );
  const trainedVariants: Contender[] = [];
  const starts: Exposure[] = [];
  for (const { name } of record.variants) {
    const paths = runs.filter(({ variant }) => variant === name).map(({ path }) => path);
    const own = await Promise.all(paths.map((path) => readRun(job.platform, path)));
    const models = await readClassifiers(job, paths);
    trainedVariants.push({
      variant: { ...variantOf(name, own, models), seeds: folds.results.seeds },
      models,
    });
    starts.push(await inheritedBy(job, paths[0], own[0]));
  }
  const contenders = asRows(trainedVariants).map((row, at) =>
    withModels(
      row,
      row.models.map((model, run) => withOwnDecision(model, decisions[at][run], merge)),
    ),
  );
  const scorer = new Scorer(job, device, data, contenders, folds.results.classes, {
    ...settings,
    primary: folds.results.primary,
  });
  const inherited = joinExposures(starts);
  // Between them, the folds trained on every sample that was not held out.
  const trained = (internal?.own.map(rowOf) ?? record.rows).filter(({ fold }) => fold !== HELD_OUT);
  const seen = joinExposures([
    inherited,
    await exposureOf(trained.map((row) => ({ ...row, split: "train" }))),
  ]);
  const common = commonFindings(
    data,
    contenders.map(({ variant }) => variant),
    hasSeenAny(inherited),
  );
  const outside =
    external && (await scorer.external({ ...external, ...(await unseenAmong(external.samples, seen)) }));
  if (!internal) return { ...common, ...(await scorer.alone(outside!)) };

  const samples = internal.own;
  const sampleFolds = samples.map(({ fold }) => fold!);
  const setOf = async (outcome: typeof folds, heldOut: boolean): Promise<ScoredSet> => {
    const scored = samples.filter((_, at) => (sampleFolds[at] === HELD_OUT) === heldOut);
    return scorer.detailed(outcome, samples, {
      leaks: await leaksInto(scored, inherited),
      together: heldOut,
    });
  };
  return {
    ...common,
    samples,
    basis: { kind: "folds", folds: record.folds, sampleFolds },
    scored: {
      ...(await setOf(folds, false)),
      test: test && (await setOf(test, true)),
      closeUps: await scorer.closeUps(folds.predictions, samples),
      learningCurves,
      // A sheet of merged labels could not be given back as the study's data.
      review: merge ? undefined : await scorer.review(folds.predictions, samples),
    },
    external: outside,
  };
}

function commonFindings(
  { internal, external, mapLabel, merge }: ReportData,
  variants: Variant[],
  knowsAncestors: boolean,
): Required<Pick<Found, "warnings" | "cautions" | "shortcuts" | "variants">> &
  Pick<Found, "mapLabel" | "merged"> {
  const cautions: string[] = [];
  if (!internal)
    cautions.push("The model's own data could not be found, so this report lacks the internal result.");
  const lacking = (variants[0].runs[0].covariates?.columns ?? []).filter(
    ({ name }) => external && !hasColumn(external.samples, name),
  );
  if (lacking.length > 0)
    cautions.push(
      `The other data has no column ${listed(lacking.map(({ name }) => `“${name}”`))}, so every value there counted as missing.`,
    );
  if (!knowsAncestors && variants.some(({ recipe }) => [recipe.init].flat().some(isLocalModel)))
    cautions.push(
      "The starting model does not record which images it learnt from, so a leak from it would go unseen.",
    );
  return {
    warnings: [...(internal?.data.warnings ?? []), ...(external?.warnings ?? [])],
    cautions,
    shortcuts: findShortcuts(internal?.data.samples ?? []),
    variants,
    mapLabel,
    merged: merge?.describe(),
  };
}
