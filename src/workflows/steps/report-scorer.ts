// Scores a report's variants on a set of samples.
import type { Sample } from "../../data/dataset.js";
import type { GroupedCase } from "../../evaluate/cases.js";
import type { DecisionOptions } from "../../evaluate/operating-point.js";
import { shiftTestOf } from "../../evaluate/out-of-distribution/shift.js";
import { canDivide, checkSubgroups, subgroupsOf, type Subgroup } from "../../evaluate/subgroups.js";
import type { Device } from "../../gpu/device.js";
import { givenOnly } from "../../models/covariates.js";
import type { StoredModel } from "../../models/stored.js";
import type { CloseUp, Findings, Review, ScoredSet, Variant } from "../../report/findings.js";
import { readersOf, type Reader, type ReaderContext } from "../../study/readers/columns.js";
import { compareReaders } from "../../study/readers/comparison.js";
import { studyResults, type OutOfFold, type PrimaryMetric } from "../../study/results.js";
import { rowsOf } from "../../study/rows.js";
import { hasFixedFeatures } from "../../train/freezing.js";
import { FeatureFolder } from "../folders/feature-folder.js";
import type { Job } from "./job.js";
import { closeUpOf, reviewOf, worstMistakes, type Subject } from "./report-close-ups.js";
import type { ReportData } from "./report-data.js";
import { asOneFold, ensembleOf, inOrderOf, scoreFiles, type Bench, type ScoredModel } from "./scoring.js";

export interface ReportSettings extends DecisionOptions {
  images: boolean;
  anonymous: boolean;
  primary?: PrimaryMetric;
  by: string[];
  reader: string[];
}

/** A variant, with a model for each of its runs. */
export interface Contender {
  variant: Variant;
  models: ScoredModel[];
}

/** A contender for each row of the results. With clinical values, one variant's models give several rows. */
export function asRows(trained: Contender[]): Contender[] {
  const variants = trained.map(({ variant }) => variant);
  return rowsOf(variants, !!trained[0].models[0].covariates).map(({ name, variant: at, inputs }) => {
    if (!inputs) return trained[at];
    const models = trained[at].models.map((model) => givenOnly(inputs, model));
    return withModels({ ...trained[at], variant: { ...variants[at], name, inputs } }, models);
  });
}

/** The contender with these models, whose decisions its runs then report. */
export function withModels({ variant }: Contender, models: ScoredModel[]): Contender {
  const runs = variant.runs.map((run, at) => ({ ...run, decision: ensembleOf([models[at]]).decision }));
  return { variant: { ...variant, runs }, models };
}

export class Scorer {
  private readonly features: FeatureFolder;
  private readonly readers: Reader[];
  private readonly context: ReaderContext;

  constructor(
    private readonly job: Job,
    private readonly device: Device,
    private readonly data: ReportData,
    private readonly contenders: Contender[],
    private readonly classes: string[],
    private readonly settings: ReportSettings,
  ) {
    const own = data.internal?.data.samples ?? [];
    const samples = [...(data.merge?.samples(own) ?? own), ...(data.external?.samples ?? [])];
    checkSubgroups(samples, settings.by);
    this.context = {
      classes,
      positive: ensembleOf(contenders[0].models).decision?.positive,
      mapLabel: data.mapLabel,
    };
    this.readers = readersOf(settings.reader, samples, this.context);
    this.features = new FeatureFolder(job.platform, data.folder, { readOnly: true });
  }

  /** Each variant predicts by the mean of its models, once for each seed. */
  async score(samples: Sample[], leaks: string[]): Promise<ScoredSet> {
    const predictions: OutOfFold[][] = [];
    for (const contender of this.contenders) {
      const [{ name }, bench] = [contender.variant, this.benchOf(contender.variant)];
      for (const { seed, models } of roundsOf(contender)) {
        const cases = inOrderOf(this.classes, ensembleOf(models), await scoreFiles(bench, models, samples));
        predictions.push(
          asOneFold(cases, samples, { ...bench, variant: name }).map((each) => ({ ...each, seed })),
        );
      }
    }
    const decisions = new Map(
      this.contenders.map(({ variant, models }) => [variant.name, ensembleOf(models).decision]),
    );
    const all = predictions.flat();
    const results = studyResults(all, this.classes, { primary: this.settings.primary, decisions });
    return this.detailed({ results, predictions: all }, samples, { leaks, together: true });
  }

  /** Other data, with a warning if its images have shifted from those that the first model learnt from. */
  async external(
    data: NonNullable<ReportData["external"]> & { leaks: string[] },
  ): Promise<NonNullable<Findings["external"]>> {
    const set = await this.score(data.samples, data.leaks);
    const [
      {
        variant,
        models: [model],
      },
    ] = this.contenders;
    const cases = set.predictions.slice(0, data.samples.length);
    // Frozen features that are shared between the folds do not give what the test of a shift needs.
    const again = (): Promise<GroupedCase[]> =>
      scoreFiles({ ...this.benchOf(variant), features: undefined }, [model], data.samples);
    const shift = model.likeness && (shiftTestOf(model, cases) ?? shiftTestOf(model, await again()));
    return { ...data, ...set, shift: shift?.warnings() };
  }

  /** Adds what lies behind the scores. A variant's models predicted `together`, or else each its own fold. */
  async detailed(
    { results, predictions }: Pick<ScoredSet, "results" | "predictions">,
    samples: Sample[],
    { leaks, together }: { leaks: string[]; together: boolean },
  ): Promise<ScoredSet> {
    const mistakes: ScoredSet["mistakes"] = [];
    for (const { subject, own } of this.firstRounds(predictions, samples))
      mistakes.push(await worstMistakes(subject, own, together));
    const readers = compareReaders(this.readers, predictions, samples, this.context);
    return {
      results,
      predictions,
      leaks,
      mistakes,
      readers,
      subgroups: this.subgroups(predictions, samples),
    };
  }

  async closeUps(predictions: OutOfFold[], samples: Sample[]): Promise<CloseUp[]> {
    const closeUps: CloseUp[] = [];
    // The rows with clinical values would only repeat the features and the maps of the images alone.
    for (const { subject, own, inputs = "images" } of this.firstRounds(predictions, samples))
      closeUps.push(inputs === "images" ? await closeUpOf(subject, own) : { embedding: [], examples: [] });
    return closeUps;
  }

  review(predictions: OutOfFold[], samples: Sample[]): Promise<Review> {
    return reviewOf(this.firstRounds(predictions, samples)[0].subject, predictions);
  }

  /** With no internal result to stand beside, the external one is the report's subject. */
  async alone(
    external: NonNullable<Findings["external"]>,
  ): Promise<Pick<Findings, "basis" | "samples" | "scored">> {
    const { paths, samples, predictions } = external;
    const closeUps = await this.closeUps(predictions, samples);
    return { basis: { kind: "other", paths }, samples, scored: { ...external, closeUps } };
  }

  /** By the columns that these samples have: another hospital's sheet may lack some. */
  private subgroups(predictions: OutOfFold[], samples: Sample[]): Subgroup[][] {
    const { classes, settings, data } = this;
    return this.contenders.map(({ variant }) => {
      const cases = predictions.filter((each) => each.variant === variant.name);
      const scored = cases.map(({ sample }) => samples[sample]);
      const by = settings.by.filter((entry) => canDivide(scored, entry));
      return subgroupsOf(cases, scored, {
        ...settings,
        classes,
        by,
        rangesFrom: data.internal?.data.samples,
      });
    });
  }

  /** Each variant's models and predictions with its first seed, which stand for the others in pictures. */
  private firstRounds(
    predictions: OutOfFold[],
    samples: Sample[],
  ): ({ subject: Subject; own: OutOfFold[] } & Pick<Variant, "inputs">)[] {
    return this.contenders.map((contender) => {
      const [{ variant }, [{ seed, models }]] = [contender, roundsOf(contender)];
      return {
        subject: {
          ...this.benchOf(variant),
          models,
          samples,
          classes: this.classes,
          images: this.settings.images && variant.inputs !== "values",
        },
        inputs: variant.inputs,
        own: predictions.filter((each) => each.variant === variant.name && each.seed === seed),
      };
    });
  }

  private benchOf({ recipe }: Variant): Bench {
    const features = hasFixedFeatures({ recipe }) ? this.features : undefined;
    return { job: this.job, device: this.device, modality: recipe.modality, features };
  }
}

/** Each seed's models. */
function roundsOf({ variant: { seeds }, models }: Contender): { seed?: number; models: StoredModel[] }[] {
  if (!seeds) return [{ models }];
  const folds = models.length / seeds.length;
  return seeds.map((seed, at) => ({ seed, models: models.slice(at * folds, (at + 1) * folds) }));
}
