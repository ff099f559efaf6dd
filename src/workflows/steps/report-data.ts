// Which data a report is of: the folder's own, other data, or both.
import type { Sample } from "../../data/dataset.js";
import type { Splits } from "../../data/splits/splits.js";
import { readRunRecord } from "../folders/report-records.js";
import { isStudy, readStudyRecord } from "../folders/study-folder.js";
import type { DataSource } from "./data.js";
import type { Job } from "./job.js";
import {
  findOwnData,
  listData,
  runData,
  studyData,
  unlessRefused,
  type Listed,
  type Recorded,
} from "./recorded-data.js";

interface Gathered<Own> {
  folder: string;
  /** Absent only where there is other data, and the folder's own cannot be found. */
  internal?: { data: Listed; own: Own };
  external?: Listed & { paths: string[] };
  mapLabel?: DataSource["mapLabel"];
}

/** A study's own samples come in the order of its record. */
export type ReportData = ({ kind: "run" } & Gathered<Splits>) | ({ kind: "study" } & Gathered<Sample[]>);

export async function gatherData(job: Job, folder: string, given?: DataSource): Promise<ReportData> {
  const { platform } = job;
  if (!(await isStudy(platform, folder)))
    return {
      kind: "run",
      ...(await gather(job, runData(folder, await readRunRecord(platform, folder)), given)),
    };
  const recorded = studyData(folder, (await readStudyRecord(platform, folder))!);
  return { kind: "study", ...(await gather(job, recorded, given)) };
}

async function gather<Own>(job: Job, recorded: Recorded<Own>, given?: DataSource): Promise<Gathered<Own>> {
  const { folder, modalities } = recorded;
  const ownMap = recorded.source?.mapLabel;
  if (!given) return { folder, internal: await findOwnData(job, recorded), mapLabel: ownMap };

  // With no options given, data that has moved is still read as it was recorded.
  const rules = recorded.source?.rules ?? 1;
  const asRecorded = { ...recorded.source, ...definedIn(given), paths: given.paths, rules };
  // The model's classes came from the folder's own mapping, so that serves other data too where none is given.
  const asGiven = { ...given, mapLabel: given.mapLabel ?? ownMap };
  const mapLabel = { ...ownMap, ...given.mapLabel };
  if (
    rules !== given.rules ||
    Object.keys(definedIn(asRecorded)).length > Object.keys(definedIn(asGiven)).length
  ) {
    const data = await unlessRefused(listData(job, asRecorded, modalities));
    const own = data && (await recorded.recognise(data));
    if (own) return { folder, internal: { data, own }, mapLabel };
  }
  const data = await listData(job, asGiven, modalities);
  const own = await recorded.recognise(data);
  if (own) return { folder, internal: { data, own }, mapLabel };
  const internal = await unlessRefused(findOwnData(job, recorded), ({ message }) => job.note(message));
  return { folder, internal, external: { ...data, paths: given.paths }, mapLabel };
}

function definedIn(source: DataSource): Partial<DataSource> {
  return Object.fromEntries(Object.entries(source).filter(([, value]) => value !== undefined));
}
