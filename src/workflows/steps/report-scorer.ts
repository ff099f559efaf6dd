// Scores a report's variants on a set of samples.
import type { Sample } from "../../data/dataset.js";
import type { DecisionOptions } from "../../evaluate/operating-point.js";
import { canDivide, subgroupsOf, type Subgroup } from "../../evaluate/subgroups.js";
import type { Device } from "../../gpu/device.js";
import type { StoredModel } from "../../models/stored.js";
import type { CloseUp, Findings, ScoredSet, Variant } from "../../report/findings.js";
import { studyResults, type OutOfFold, type PrimaryMetric } from "../../study/results.js";
import { hasFixedFeatures } from "../../train/freezing.js";
import { FeatureFolder } from "../folders/feature-folder.js";
import type { Job } from "./job.js";
import { closeUpOf } from "./report-close-ups.js";
import { asOneFold, ensembleOf, inOrderOf, scoreFiles, type Bench } from "./scoring.js";

export interface ReportSettings extends DecisionOptions {
  images: boolean;
  anonymous: boolean;
  primary?: PrimaryMetric;
  by: string[];
}

/** A variant, with a model for each of its runs. */
export interface Contender {
  variant: Variant;
  models: StoredModel[];
}

export class Scorer {
  private readonly features: FeatureFolder;

  /** `folder` is the run's or the study's, which a report only reads. */
  constructor(
    private readonly job: Job,
    private readonly device: Device,
    folder: string,
    private readonly contenders: Contender[],
    private readonly classes: string[],
    private readonly settings: ReportSettings & { rangesFrom?: Sample[] },
  ) {
    this.features = new FeatureFolder(job.platform, folder, { readOnly: true });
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
    return { results, predictions: all, subgroups: this.subgroups(all, samples), leaks };
  }

  /** By the columns that these samples have: another hospital's sheet may lack some. */
  subgroups(predictions: OutOfFold[], samples: Sample[]): Subgroup[][] {
    return this.contenders.map(({ variant }) => {
      const cases = predictions.filter((each) => each.variant === variant.name);
      const scored = cases.map(({ sample }) => samples[sample]);
      const by = this.settings.by.filter((entry) => canDivide(scored, entry));
      return subgroupsOf(cases, scored, {
        classes: this.classes,
        by,
        anonymous: this.settings.anonymous,
        rangesFrom: this.settings.rangesFrom,
      });
    });
  }

  /** Of the first seed. */
  async closeUps(predictions: OutOfFold[], samples: Sample[]): Promise<CloseUp[]> {
    const closeUps: CloseUp[] = [];
    for (const contender of this.contenders) {
      const [{ variant }, [{ seed, models }]] = [contender, roundsOf(contender)];
      const own = predictions.filter((each) => each.variant === variant.name && each.seed === seed);
      const subject = { models, samples, classes: this.classes, images: this.settings.images };
      closeUps.push(await closeUpOf({ ...this.benchOf(variant), ...subject }, own));
    }
    return closeUps;
  }

  /** With no internal result to stand beside, the external one is the report's subject. */
  async alone(
    external: NonNullable<Findings["external"]>,
  ): Promise<Pick<Findings, "basis" | "samples" | "scored">> {
    const { paths, samples, predictions } = external;
    const closeUps = await this.closeUps(predictions, samples);
    return { basis: { kind: "other", paths }, samples, scored: { ...external, closeUps } };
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
