// All that a study settles and checks before any training.
import { distinct } from "../../collections.js";
import { imageName, type Dataset } from "../../data/dataset.js";
import { foldsBesideTest, HELD_OUT } from "../../data/splits/folds.js";
import { counted, countedInGroups } from "../../phrases.js";
import { InputError, option } from "../../errors.js";
import { sampleHashes } from "../../evaluate/lineage.js";
import { asksForDecision, decisionSchema } from "../../evaluate/operating-point.js";
import { digestOfModel, homeOf } from "../folders/run-record.js";
import { STUDY_FORMAT, type StudyRecord } from "../folders/study-record.js";
import { definitionOf } from "../../models/families.js";
import type { Design } from "../../train/design.js";
import { OBJECTIVES } from "../../train/objectives/index.js";
import { modalitiesOf, planFold } from "../../study/tasks.js";
import type { Platform } from "../platform.js";
import type { StudyRequest } from "../study.js";
import { openDataset, resolveSource, type DataSource } from "./data.js";
import { checkDecisionFor } from "./decision.js";
import { needsOf, readDesign } from "./design.js";
import type { Job } from "./job.js";

/** A design for each variant to compare, as if it were given as the alignment or as the architecture. */
export async function readDesigns(job: Job, request: StudyRequest): Promise<Design[]> {
  if (!request.compare) return [await readDesign(job, request)];
  const designs: Design[] = [];
  for (const name of request.compare) {
    const [field, kinds] = Object.hasOwn(OBJECTIVES, name)
      ? (["alignment", "alignments"] as const)
      : (["arch", "architectures"] as const);
    if (request[field])
      throw new InputError(`${option("compare")} lists ${kinds}, so leave ${option(field)} out.`);
    const design = await readDesign(job, { ...request, [field]: name }).catch((cause: Error) => {
      if (!(cause instanceof InputError)) throw cause;
      throw new InputError(`${option("compare", name)}, read as ${option(field, name)}: ${cause.message}`, {
        cause,
      });
    });
    designs.push(design);
  }
  return designs;
}

/** The study's data, decoded for one variant at a time, since variants may differ in image size. */
export class StudyData {
  private open?: { key: string; dataset: Dataset };

  constructor(
    private readonly job: Job,
    readonly source: DataSource,
    readonly designs: Design[],
  ) {}

  /** Closes the data set that it gave before, unless that one serves. */
  async of(variant: number): Promise<Dataset> {
    const needs = { ...needsOf(this.designs[variant]), modalities: modalitiesOf(this.designs) };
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

export async function recordOfStudy(
  platform: Platform,
  { source, designs }: StudyData,
  dataset: Dataset,
  request: StudyRequest,
  earlier?: StudyRecord,
): Promise<StudyRecord> {
  const { samples } = dataset;
  const decision = asksForDecision(request) ? decisionSchema.parse(request) : earlier?.decision;
  const hashes = await sampleHashes(samples);
  const { seed, modality } = designs[0].recipe;
  const hasPairs = samples.some(({ paired }) => paired);
  checkPairs(request, hasPairs);
  // Only the option counts: a recipe's own test fraction is for single runs.
  const test = request.test ?? 0;
  const folds = foldsBesideTest(samples, { folds: request.folds, test, seed });
  // A fold that cannot be planned is refused now, not hours from now.
  for (const design of designs)
    for (let fold = 1; fold <= request.folds; fold++)
      checkDecisionFor(planFold(design, dataset, folds, fold), decision ?? {});

  const starts: string[] = [];
  for (const { start } of designs) starts.push(await digestOfModel(start));

  const ownName = ({ architecture, recipe }: Design): string => {
    if (!definitionOf(architecture).tokens) return architecture.name;
    return hasPairs ? recipe.alignment : "none";
  };
  return {
    format: STUDY_FORMAT,
    source: resolveSource(platform, source),
    modalities: modalitiesOf(designs),
    data: dataset.fingerprint,
    classes: dataset.classes,
    folds: request.folds,
    test,
    variants: designs.map((design, index) => ({
      name: request.compare?.[index] ?? ownName(design),
      start: starts[index],
      recipe: { ...design.recipe, test: 0 },
    })),
    samples: samples.map((sample, at) => ({
      image: imageName(sample[modality]!),
      group: sample.group,
      label: sample.label,
      fold: folds[at],
      hash: hashes[at],
    })),
    home: homeOf(platform, request.out),
    decision,
    primary: request.primary ?? earlier?.primary,
  };
}

/** An alignment with nothing to align would train the same model again under another name. */
function checkPairs({ compare = [] }: StudyRequest, hasPairs: boolean): void {
  const aligned = compare.find((name) => OBJECTIVES[name]?.needsPairs);
  if (!aligned || hasPairs) return;
  throw new InputError(
    `${option("compare", aligned)} aligns paired images, and the data has none. Add a "paired" column, or compare architectures.`,
  );
}

export function announceStudy(job: Job, record: StudyRecord, { samples, warnings }: Dataset): void {
  const sizeOf = (heldOut: boolean): string => {
    const part = record.samples.filter(({ fold }) => (fold === HELD_OUT) === heldOut);
    return countedInGroups(part, "sample");
  };
  job.status(
    `Study: ${counted(record.variants.length, "variant")} on ${record.folds} folds of ${sizeOf(false)}`,
  );
  if (record.test > 0) job.status(`Held out for a last test: ${sizeOf(true)}`);
  job.note(...warnings);
  if (record.test === 0 && distinct(samples.map(({ split }) => split ?? "train")).length > 1)
    job.note(
      `A study draws its own folds from all of the data's splits. With ${option("test")}, it holds the test part out.`,
    );
}
