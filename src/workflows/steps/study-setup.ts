// All that a study settles and checks before any training.
import type { Dataset, Modality, Sample } from "../../data/dataset.js";
import { infers } from "../../data/reading.js";
import { foldsBesideTest, HELD_OUT } from "../../data/splits/folds.js";
import { InputError, option } from "../../errors.js";
import { asksForDecision, overEarlier } from "../../evaluate/operating-point.js";
import { definitionOf } from "../../models/families.js";
import { counted, countedInGroups } from "../../phrases.js";
import { digestOfModel } from "../../records/run-record.js";
import type { DataSource } from "../../records/source.js";
import type { StoredStudy } from "../../records/study-record.js";
import { checkFoldDecisions } from "../../study/decisions.js";
import { checkPairs, freeFolder, sharedSeed, type Study, type Variant } from "../../study/study.js";
import { modalitiesOf, planFold } from "../../study/tasks.js";
import { settingChanges } from "../../train/recipe.js";
import { Place } from "../folders/place.js";
import { StudyFolder, type Proposal } from "../folders/study-folder.js";
import type { StudyRequest } from "../study.js";
import { checkCovariatesFor, describeCovariates, recordOfCovariates } from "./covariates.js";
import { openDataset, resolveSource, withDamagedSlides, withTiling } from "./data.js";
import { DEFAULT_RECIPE, needsOf } from "./design.js";
import type { Job } from "./job.js";
import type { VariantDesign } from "./study-variants.js";

/** The study's data, decoded for one variant at a time, since variants may differ in image size. */
export class StudyData {
  private open?: { key: string; dataset: Dataset };
  private study?: StoredStudy;
  readonly modalities: Modality[];

  /** A study that has begun goes on reading the images that it read. */
  constructor(
    private readonly job: Job,
    public source: DataSource,
    readonly designs: VariantDesign[],
    earlier?: StoredStudy,
  ) {
    this.modalities = modalitiesOf(designs, earlier?.modalities);
  }

  /** Closes the data set that it gave before, unless that one serves. */
  async of(variant: number): Promise<Dataset> {
    const needs = { ...needsOf(this.designs[variant]), modalities: this.modalities };
    const key = JSON.stringify(needs);
    if (this.open?.key !== key) {
      await this.close();
      this.open = { key, dataset: await openDataset(this.job, this.source, needs) };
      this.source = withTiling(this.source, this.open.dataset);
    }
    return this.any();
  }

  /** From now on, the data is read without the slides that have these digests. */
  leaveOut(damagedSlides: string[]): Promise<void> {
    this.source = withDamagedSlides(this.source, damagedSlides);
    return this.close();
  }

  /** From now on, the samples come in this study's order, with their folds. */
  follow(study: StoredStudy): void {
    this.study = study;
  }

  /** For work that needs the samples, and no variant's pictures. */
  async any(): Promise<Dataset> {
    if (!this.open) return this.of(0);
    const { dataset } = this.open;
    const samples = this.study ? await this.study.find(dataset.samples) : dataset.samples;
    if (samples) return { ...dataset, samples };
    throw new InputError("The data changed while the study ran. Put it back, and repeat the command.");
  }

  async close(): Promise<void> {
    await this.open?.dataset.close();
    this.open = undefined;
  }
}

export async function proposeStudy(
  job: Job,
  { source, designs, modalities }: StudyData,
  dataset: Dataset,
  request: StudyRequest,
  earlier?: StoredStudy,
): Promise<Proposal> {
  const decision = asksForDecision(request) ? overEarlier(request, earlier?.decision) : earlier?.decision;
  const seed = sharedSeed(designs.map(({ recipe }) => recipe));
  for (const { entry, recipe } of designs) {
    const namesObjective = entry?.parts.some(({ field }) => field === "alignment") ?? false;
    if (entry) checkPairs(entry.text, recipe, namesObjective, dataset.samples);
  }
  // The data's own test part is held out unasked. A recipe's test fraction is for single runs.
  const givenTest = infers(source) ? dataset.samples.filter(({ split }) => split === "test").length : 0;
  const [{ folds, seeds }, test] = [request, request.test ?? givenTest / dataset.samples.length];
  const own = await earlier?.find(dataset.samples);
  const keepsFolds = own && earlier!.folds === folds && earlier!.test === test;
  const samples = keepsFolds ? own : inFolds(dataset.samples, { folds, test, seed });
  const covariates = await recordOfCovariates(
    samples,
    request.covariate.length > 0 ? request.covariate : earlier?.covariates?.columns,
  );
  // A fold that cannot be planned is refused now, not hours from now.
  for (const design of designs)
    for (let fold = 1; fold <= folds; fold++)
      checkCovariatesFor(planFold(design, { ...dataset, samples }, fold), covariates?.columns);

  const variants: Variant[] = [];
  for (const design of designs) {
    const name =
      design.entry?.name ??
      ownName(
        design,
        samples.some(({ paired }) => paired),
      );
    variants.push({
      name,
      folder: freeFolder(
        name,
        variants.map(({ folder }) => folder),
      ),
      start: await digestOfModel(design.start),
      recipe: { ...design.recipe, test: 0 },
      namedAfterFile: design.entry?.namedAfterFile || undefined,
    });
  }
  const record = {
    source: resolveSource(job.platform, source),
    home: new Place(job.platform, request.out).home,
    modalities,
    classes: dataset.classes,
    folds,
    test,
    seeds,
    variants,
    shorter: [],
    defaultRecipe: earlier?.defaultRecipe ?? DEFAULT_RECIPE,
    decision,
    covariates,
    primary: request.primary ?? earlier?.primary,
    anonymous: request.anonymous ?? earlier?.anonymous,
    images: request.images ?? earlier?.images,
    learningCurve: request.learningCurve ?? earlier?.learningCurve,
  };
  if (decision && !(await isFinishedAs(job, request, record, earlier)))
    checkFoldDecisions(decision, dataset.classes, samples);
  if (!earlier) return { record, samples };
  const [was, is] = [earlier.source, source].map(({ bitDepth }) => ({ bitDepth }));
  if (own) return { record, samples, dataChange: settingChanges(was, is)[0] };
  const dataChange =
    earlier.modalities.length < modalities.length
      ? "a new variant reads images that the study did not, and they change its groups, as copies in two groups do"
      : "the data has other images, labels, groups or boxes";
  return { record, samples, dataChange };
}

/** A study that has nothing left to do keeps the operating points that it has, however they were chosen. */
async function isFinishedAs(
  job: Job,
  { out }: StudyRequest,
  asked: Study,
  earlier?: StoredStudy,
): Promise<boolean> {
  const essence = ({ decision, seeds, learningCurve, variants }: Study): string =>
    JSON.stringify([
      decision,
      seeds,
      learningCurve,
      variants.map(({ name, recipe }) => [name, recipe.epochs]),
    ]);
  if (!earlier || essence(earlier) !== essence(asked)) return false;
  return (await new StudyFolder(job.platform, out, earlier).outstanding()).length === 0;
}

function inFolds(samples: Sample[], options: Parameters<typeof foldsBesideTest>[1]): Sample[] {
  const folds = foldsBesideTest(samples, options);
  return samples.map((sample, at) => ({ ...sample, fold: folds[at] }));
}

function ownName({ architecture, recipe }: VariantDesign, hasPairs: boolean): string {
  if (recipe.pool) return recipe.pool;
  if (recipe.objective) return recipe.objective.name;
  if (!definitionOf(architecture).tokens) return architecture.name;
  return hasPairs ? recipe.alignment : "none";
}

export function announceStudy(job: Job, record: StoredStudy, { samples, warnings }: Dataset): void {
  const sizeOf = (heldOut: boolean): string => {
    const part = record.rows.filter(({ fold }) => (fold === HELD_OUT) === heldOut);
    return countedInGroups(part, "sample");
  };
  const seeds = record.seeds > 1 ? ` with ${record.seeds} seeds` : "";
  job.status(
    `Study: ${counted(record.variants.length, "variant")}${seeds} on ${record.folds} folds of ${sizeOf(false)}`,
  );
  if (record.test > 0) job.status(`Held out for a last test: ${sizeOf(true)}`);
  for (const line of describeCovariates(samples, record.covariates?.columns)) job.status(line);
  job.note(...warnings);
  if (record.test === 0 && samples.some(({ split }) => split === "test"))
    job.note(`With ${option("test", 0)}, the data's own test part is dealt into the folds with the rest.`);
}
