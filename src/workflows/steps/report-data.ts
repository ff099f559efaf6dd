// Which data a report is of: the folder's own, other data, or both.
import { distinct } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { ClassMerge } from "../../evaluate/class-merge.js";
import type { StoredModel } from "../../models/stored.js";
import type { DataSource } from "../../records/source.js";
import { dataNeeds } from "../../train/design.js";
import { readRunRecord } from "../folders/report-records.js";
import { isStudy, readStudyRecord, StudyFolder } from "../folders/study-folder.js";
import { overRecorded } from "./data.js";
import type { Job } from "./job.js";
import { readingFor, refuseWholeFrames } from "./model-reading.js";
import {
  findOwnData,
  listData,
  runData,
  unlessRefused,
  type Listed,
  type OwnData,
  type Recorded,
} from "./recorded-data.js";

export interface ReportData {
  kind: "run" | "study";
  folder: string;
  /** Absent only where there is other data, and the folder's own cannot be found. */
  internal?: OwnData;
  external?: Listed & { paths: string[] };
  mapLabel?: DataSource["mapLabel"];
  /** Of the models' classes. The other data has the merged labels already, and the folder's own does not. */
  merge?: ClassMerge;
}

/** `given` has no paths where the user gave no data. */
export async function gatherData(
  job: Job,
  folder: string,
  given: DataSource = { paths: [] },
  cropped?: boolean,
): Promise<ReportData> {
  const { platform } = job;
  const study = (await isStudy(platform, folder)) ? await readStudyRecord(platform, folder) : undefined;
  const recorded = study
    ? { ...study, folder, cases: dataNeeds(study.variants[0].recipe).cases }
    : runData(folder, await readRunRecord(platform, folder));
  const merge =
    given.mapLabel && ClassMerge.of(study?.classes ?? (await job.readModel(folder)).classes, given.mapLabel);
  const isNew = Object.entries(given.mapLabel ?? {}).some(
    ([from, to]) => recorded.source.mapLabel?.[from] !== to,
  );
  if (isNew && !merge && given.paths.length === 0) {
    throw new InputError(
      `${option("mapLabel")} merges none of the classes of ${folder}, and no other data is given. Name the classes to merge, as in ${option("mapLabel", "CLASS=abnormal")}.`,
    );
  }
  const mapLabel = merge?.mapping(given.mapLabel!, recorded.source.mapLabel) ?? given.mapLabel;
  return {
    kind: study ? "study" : "run",
    folder,
    merge,
    ...(await gather(job, recorded, { ...given, mapLabel }, cropped)),
  };
}

async function gather(
  job: Job,
  recorded: Recorded,
  given: DataSource,
  cropped?: boolean,
): Promise<Omit<ReportData, "kind" | "folder">> {
  const { modalities, cases, source } = recorded;
  const mapLabel = { ...source.mapLabel, ...given.mapLabel };
  if (given.paths.length === 0) {
    // Another sheet may bring more columns, such as readers' answers, to the data as it was recorded.
    const join = given.join
      ? distinct([...(source.join ?? []), ...given.join.map((path) => job.platform.paths.resolve(path))])
      : source.join;
    return { internal: await findOwnData(job, { ...recorded, source: { ...source, join } }), mapLabel };
  }

  // Data that has moved is still read as it was recorded, and has the labels that the models learnt.
  const asRecorded = overRecorded({ ...given, mapLabel: source.mapLabel }, source);
  // The model's classes came from the folder's own mapping, so that serves other data too where none is given.
  const asGiven = {
    ...given,
    mapLabel: given.mapLabel ?? source.mapLabel,
    damagedSlides: source.damagedSlides,
  };
  if (given.mapLabel || optionsIn(asRecorded) > optionsIn(asGiven)) {
    const data = await unlessRefused(listData(job, asRecorded, modalities, cases));
    const own = data && (await recorded.find(data.samples));
    if (own) return { internal: { data, own }, mapLabel };
  }
  const model = await firstModelOf(job, recorded.folder);
  const modality = model.reading?.modality ?? "image";
  const asLearnt = await readingFor(job, model, { ...asGiven, modality }, given.paths);
  const data = await listData(job, asLearnt, modalities, cases);
  const own = await recorded.find(data.samples);
  if (own) return { internal: { data, own }, mapLabel };
  const internal = await unlessRefused(findOwnData(job, recorded), ({ message }) => job.note(message));
  refuseWholeFrames(model.reading, data.samples, { modality, cropped });
  return { internal, external: { ...data, paths: given.paths }, mapLabel };
}

/** A study's runs all read their data alike. */
async function firstModelOf(job: Job, folder: string): Promise<StoredModel> {
  const study = (await isStudy(job.platform, folder)) && (await readStudyRecord(job.platform, folder));
  const runs = study && new StudyFolder(job.platform, folder, study);
  return job.readModel(runs ? runs.runPath(runs.tasks[0]) : folder);
}

function optionsIn(source: DataSource): number {
  return Object.values(source).filter((value) => value !== undefined).length;
}
