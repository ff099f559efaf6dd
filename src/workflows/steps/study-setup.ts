// All that a study settles and checks before any training.
import { distinct } from "../../collections.js";
import { imageColumns, type Dataset, type Modality, type Sample } from "../../data/dataset.js";
import { foldsBesideTest, HELD_OUT } from "../../data/splits/folds.js";
import { counted, countedInGroups, listed } from "../../phrases.js";
import { InputError, option } from "../../errors.js";
import { sampleHashes } from "../../evaluate/lineage.js";
import { asksForDecision, decisionSchema } from "../../evaluate/operating-point.js";
import { digestOfModel, homeOf } from "../folders/run-record.js";
import type { Proposal } from "../folders/study-growth.js";
import { freeFolder, STUDY_FORMAT, type RecordedVariant, type StudyRecord } from "../folders/study-record.js";
import { definitionOf } from "../../models/families.js";
import { objectiveOf } from "../../train/objectives/index.js";
import { modalitiesOf, planFold } from "../../study/tasks.js";
import type { StudyRequest } from "../study.js";
import { openDataset, resolveSource, type DataSource } from "./data.js";
import { checkDecisionFor } from "./decision.js";
import { needsOf } from "./design.js";
import type { Job } from "./job.js";
import { listData } from "./recorded-data.js";
import type { VariantDesign } from "./study-variants.js";

/** The study's data, decoded for one variant at a time, since variants may differ in image size. */
export class StudyData {
  private open?: { key: string; dataset: Dataset };
  readonly modalities: Modality[];

  /** A study that has begun goes on reading the images that it read. */
  constructor(
    private readonly job: Job,
    readonly source: DataSource,
    readonly designs: VariantDesign[],
    earlier?: StudyRecord,
  ) {
    this.modalities = modalitiesOf(designs, earlier?.modalities);
  }

  /** Closes the data set that it gave before, unless that one serves. */
  async of(variant: number): Promise<Dataset> {
    const needs = { ...needsOf(this.designs[variant]), modalities: this.modalities };
    const key = JSON.stringify(needs);
    if (this.open?.key === key) return this.open.dataset;

    const fingerprint = this.open?.dataset.fingerprint;
    await this.close();
    this.open = { key, dataset: await openDataset(this.job, this.source, needs) };
    if (fingerprint && fingerprint !== this.open.dataset.fingerprint)
      throw new InputError("The data changed while the study ran. Put it back, and repeat the command.");
    return this.open.dataset;
  }

  /** For work that needs the samples, and no variant's pictures. */
  async any(): Promise<Dataset> {
    return this.open?.dataset ?? this.of(0);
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
  earlier?: StudyRecord,
): Promise<Proposal> {
  const { samples } = dataset;
  const decision = asksForDecision(request) ? decisionSchema.parse(request) : earlier?.decision;
  const hashes = await sampleHashes(samples);
  const seed = sharedSeed(designs);
  const hasPairs = samples.some(({ paired }) => paired);
  for (const design of designs) checkPairs(design, samples);
  // Only the option counts: a recipe's own test fraction is for single runs.
  const test = request.test ?? 0;
  const folds = foldsBesideTest(samples, { folds: request.folds, test, seed });
  // A fold that cannot be planned is refused now, not hours from now.
  for (const design of designs)
    for (let fold = 1; fold <= request.folds; fold++)
      checkDecisionFor(planFold(design, dataset, folds, fold), decision ?? {});

  const variants: RecordedVariant[] = [];
  for (const design of designs) {
    const name = design.entry?.name ?? ownName(design, hasPairs);
    variants.push({
      name,
      start: await digestOfModel(design.start),
      recipe: { ...design.recipe, test: 0 },
      folder: freeFolder(
        name,
        variants.map(({ folder }) => folder),
      ),
      namedAfterFile: design.entry?.namedAfterFile || undefined,
    });
  }
  const record = {
    format: STUDY_FORMAT,
    source: resolveSource(job.platform, source),
    modalities,
    data: dataset.fingerprint,
    classes: dataset.classes,
    folds: request.folds,
    test,
    seeds: request.seeds,
    variants,
    samples: samples.map((sample, at) => ({
      ...imageColumns(sample[modalities[0]]!),
      group: sample.group,
      label: sample.label,
      fold: folds[at],
      hash: hashes[at],
    })),
    home: homeOf(job.platform, request.out),
    decision,
    primary: request.primary ?? earlier?.primary,
  };
  const readsMore = earlier && earlier.modalities.length < modalities.length;
  const former = readsMore ? await listData(job, source, earlier.modalities) : undefined;
  return { record, hasPairs, formerData: former?.fingerprint };
}

function ownName({ architecture, recipe }: VariantDesign, hasPairs: boolean): string {
  if (!definitionOf(architecture).tokens) return architecture.name;
  return hasPairs ? recipe.alignment : "none";
}

/** It draws the folds, and pairs the variants' runs. */
function sharedSeed(designs: VariantDesign[]): number {
  const seeds = distinct(designs.map(({ recipe }) => recipe.seed));
  if (seeds.length === 1) return seeds[0];
  throw new InputError(
    `The variants' recipes have the seeds ${listed(seeds.map(String))}, and a study draws its folds from one. Pass ${option("seed", seeds[0])}.`,
  );
}

function checkPairs({ entry, recipe }: VariantDesign, samples: Sample[]): void {
  if (!entry) return;
  const [variant, lone] = [option("compare", entry.text), samples.filter(({ paired }) => !paired)];
  // An alignment with nothing to align would train the same model again under another name.
  const aligns = entry.parts.some(({ field }) => field === "alignment") && objectiveOf(recipe).needsPairs;
  if (aligns && lone.length === samples.length) {
    throw new InputError(
      `${variant} aligns paired images, and the data has none. Add a "paired" column, or compare architectures.`,
    );
  }
  if (recipe.modality === "paired" && lone.length > 0) {
    throw new InputError(
      `${variant} classifies the paired images, and ${lone[0].origin} has none. All variants need the same samples, so leave out those with no pair.`,
    );
  }
}

export function announceStudy(job: Job, record: StudyRecord, { samples, warnings }: Dataset): void {
  const sizeOf = (heldOut: boolean): string => {
    const part = record.samples.filter(({ fold }) => (fold === HELD_OUT) === heldOut);
    return countedInGroups(part, "sample");
  };
  const seeds = record.seeds > 1 ? ` with ${record.seeds} seeds` : "";
  job.status(
    `Study: ${counted(record.variants.length, "variant")}${seeds} on ${record.folds} folds of ${sizeOf(false)}`,
  );
  if (record.test > 0) job.status(`Held out for a last test: ${sizeOf(true)}`);
  job.note(...warnings, ...distinct(record.variants.flatMap(scheduleNote)));
  if (record.test === 0 && distinct(samples.map(({ split }) => split ?? "train")).length > 1)
    job.note(
      `A study draws its own folds from all of the data's splits. With ${option("test")}, it holds the test part out.`,
    );
}

function scheduleNote({ recipe, extendedFrom }: RecordedVariant): string[] {
  if (!extendedFrom || recipe.schedule === "constant") return [];
  return [
    `The runs were planned for ${counted(extendedFrom[0], "epoch")}, so their learning rate falls over those and then rises again. ` +
      `New runs do the same. For one unbroken schedule of ${recipe.epochs} epochs, choose another ${option("out")}.`,
  ];
}
