// Which data a report is of: the folder's own, other data, or both.
import type { DataSource } from "../../records/source.js";
import { dataNeeds } from "../../train/design.js";
import { readRunRecord } from "../folders/report-records.js";
import { isStudy, readStudyRecord } from "../folders/study-folder.js";
import { overRecorded } from "./data.js";
import type { Job } from "./job.js";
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
}

export async function gatherData(job: Job, folder: string, given?: DataSource): Promise<ReportData> {
  const { platform } = job;
  const study = (await isStudy(platform, folder)) ? await readStudyRecord(platform, folder) : undefined;
  const recorded = study
    ? { ...study, folder, cases: dataNeeds(study.variants[0].recipe).cases }
    : runData(folder, await readRunRecord(platform, folder));
  return { kind: study ? "study" : "run", folder, ...(await gather(job, recorded, given)) };
}

async function gather(
  job: Job,
  recorded: Recorded,
  given?: DataSource,
): Promise<Omit<ReportData, "kind" | "folder">> {
  const { modalities, cases, source } = recorded;
  if (!given) return { internal: await findOwnData(job, recorded), mapLabel: source.mapLabel };

  // With no options given, data that has moved is still read as it was recorded.
  const asRecorded = overRecorded(given, source);
  // The model's classes came from the folder's own mapping, so that serves other data too where none is given.
  const asGiven = { ...given, mapLabel: given.mapLabel ?? source.mapLabel };
  const mapLabel = { ...source.mapLabel, ...given.mapLabel };
  if (optionsIn(asRecorded) > optionsIn(asGiven)) {
    const data = await unlessRefused(listData(job, asRecorded, modalities, cases));
    const own = data && (await recorded.find(data.samples));
    if (own) return { internal: { data, own }, mapLabel };
  }
  const data = await listData(job, asGiven, modalities, cases);
  const own = await recorded.find(data.samples);
  if (own) return { internal: { data, own }, mapLabel };
  const internal = await unlessRefused(findOwnData(job, recorded), ({ message }) => job.note(message));
  return { internal, external: { ...data, paths: given.paths }, mapLabel };
}

function optionsIn(source: DataSource): number {
  return Object.values(source).filter((value) => value !== undefined).length;
}
