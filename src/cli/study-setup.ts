// All that a study settles and checks before any training.
import { resolve } from "node:path";
import { distinct } from "../collections.js";
import type { Dataset } from "../data/dataset.js";
import { foldsBesideTest, KEPT_BACK } from "../data/splits/folds.js";
import { counted, countedInGroups } from "../phrases.js";
import { InputError } from "../errors.js";
import { openDataset } from "../node/datasets.js";
import { digestOfModel } from "../node/run-record.js";
import { STUDY_FORMAT, type StudyRecord } from "../node/study-record.js";
import type { Design } from "../train/design.js";
import { modalitiesOf, planFold } from "../study/tasks.js";
import { dataOptions } from "./recipe-flags.js";
import { checkPairs, type StudyFlags } from "./study-flags.js";

/** The study's data, decoded for one variant at a time, since variants may differ in image size. */
export class StudyData {
  private open?: { key: string; dataset: Dataset };

  constructor(
    readonly paths: string[],
    readonly designs: Design[],
    private readonly flags: StudyFlags,
  ) {}

  /** Closes the data set that it gave before, unless that one serves. */
  async of(variant: number): Promise<Dataset> {
    const options = {
      ...dataOptions(this.designs[variant], this.flags),
      modalities: modalitiesOf(this.designs),
    };
    const key = JSON.stringify(options);
    if (this.open?.key === key) return this.open.dataset;

    const fingerprint = this.open?.dataset.fingerprint;
    await this.close();
    this.open = { key, dataset: await openDataset(this.paths, options) };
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

export function recordOfStudy(
  { paths, designs }: StudyData,
  dataset: Dataset,
  flags: StudyFlags,
): StudyRecord {
  const { samples } = dataset;
  const { seed, modality } = designs[0].recipe;
  const hasPairs = samples.some(({ paired }) => paired);
  checkPairs(flags, hasPairs);
  // Only the flag counts: a recipe's own test fraction is for single runs.
  const test = flags.test ?? 0;
  const folds = foldsBesideTest(samples, { folds: flags.folds, test, seed });
  // A fold that cannot be planned is refused now, not hours from now.
  for (const design of designs)
    for (let fold = 1; fold <= flags.folds; fold++) planFold(design, dataset, folds, fold);

  const ownName = ({ architecture, recipe }: Design): string => {
    if (architecture.family !== "vit") return architecture.name;
    return hasPairs ? recipe.alignment : "none";
  };
  return {
    format: STUDY_FORMAT,
    source: { paths: paths.map((path) => resolve(path)), columns: flags.column },
    modalities: modalitiesOf(designs),
    data: dataset.fingerprint,
    classes: dataset.classes,
    folds: flags.folds,
    test,
    variants: designs.map((design, place) => ({
      name: flags.compare?.[place] ?? ownName(design),
      start: digestOfModel(design.start),
      recipe: { ...design.recipe, test: 0 },
    })),
    samples: samples.map((sample, at) => ({
      image: sample[modality]!.path,
      group: sample.group,
      label: sample.label,
      fold: folds[at],
    })),
  };
}

export function describeStudy(record: StudyRecord, { samples, warnings }: Dataset): string[] {
  const sizeOf = (keptBack: boolean): string => {
    const part = record.samples.filter(({ fold }) => (fold === KEPT_BACK) === keptBack);
    return countedInGroups(part, "sample");
  };
  const notes = [...warnings];
  if (record.test === 0 && distinct(samples.map(({ split }) => split ?? "train")).length > 1)
    notes.push(
      "A study draws its own folds from all of the data's splits. With --test, it keeps the test part back.",
    );
  return [
    `Study: ${counted(record.variants.length, "variant")} on ${record.folds} folds of ${sizeOf(false)}`,
    ...(record.test > 0 ? [`Kept back for a last test: ${sizeOf(true)}`] : []),
    ...notes.map((note) => `Note: ${note}`),
  ];
}
