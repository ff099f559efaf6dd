import { z } from "zod";
import type { Dataset, Framing, Modality } from "../data/dataset.js";
import { InputError, wordOptions } from "../errors.js";
import type { Device } from "../gpu/device.js";
import { dataNeeds } from "../train/design.js";
import { dataChanged, readRunRecord } from "./folders/report-records.js";
import { isStudy, readStudyRecord } from "./folders/study-folder.js";
import type { Platform } from "./platform.js";
import { openDataset, readingOptions, sourceOf, type DataSource } from "./steps/data.js";
import { deviceOptions, forInference, onDevice } from "./steps/device.js";
import { checkOptions, Job, jobOptions, pathOption, pathsOption } from "./steps/job.js";
import type { ReportSettings } from "./steps/report-findings.js";

/** What a report holds, whether `report` or `study` writes it. */
export const contentOptions = {
  /** Whether the page may hold images of the data. */
  images: z.boolean().default(true),
};

const reportOptions = z.strictObject({
  /** A study's or a run's folder. */
  folder: pathOption,
  /** Its data, if that has moved, or other labelled data to score a run on. */
  data: pathsOption.optional(),
  ...readingOptions,
  ...contentOptions,
  ...deviceOptions,
  ...jobOptions,
});

export type ReportOptions = z.input<typeof reportOptions>;

export interface ReportResult {
  /** The path of report.html. */
  report: string;
}

/** The data is opened with no views, and so any preprocessing does: the report makes each model's own. */
const ANY_FRAMING: Framing = { imageSize: 1, cropFraction: 1, cropMode: "center", interpolation: "bilinear" };

/** Writes report.html, figures/ and tables/ into a study's or a run's folder. */
export async function report(platform: Platform, given: ReportOptions): Promise<ReportResult> {
  const options = checkOptions(reportOptions, given);
  const job = new Job(platform, options);
  const { folder, data } = options;
  const dataset = await openRecordedData(job, folder, data && sourceOf({ ...options, data }));
  return onDevice(job, forInference(options), async (device) => ({
    report: await writeReport(job, folder, dataset, device, { images: options.images, paths: data }),
  })).finally(() => dataset.close());
}

/** The data that a study or a run was made from, or `other` data read for the same modalities. */
export async function openRecordedData(job: Job, folder: string, other?: DataSource): Promise<Dataset> {
  const { modalities, data, source: recorded } = await recordedData(job.platform, folder);
  const source = other ?? recorded;
  const advice = `Say where its data is now: lumengrad report ${folder} DATA`;
  if (!source)
    throw new InputError(`${folder} does not record where its data was. ${advice}`, { option: "data" });

  const needs = { views: [], framing: ANY_FRAMING, modalities };
  const dataset = await openDataset(job, source, needs).catch((cause: Error) => {
    if (other || !(cause instanceof InputError)) throw cause;
    throw new InputError(`${folder} was made from data that cannot be read. ${advice}\n${cause.message}`, {
      cause,
      option: "data",
    });
  });
  if (other || dataset.fingerprint === data) return dataset;
  await dataset.close();
  throw dataChanged(folder);
}

async function recordedData(
  platform: Platform,
  folder: string,
): Promise<{ source?: DataSource; modalities: Modality[]; data: string }> {
  if (await isStudy(platform, folder)) return (await readStudyRecord(platform, folder))!;
  const record = await readRunRecord(platform, folder);
  return { ...record, ...dataNeeds(record.recipe) };
}

/** Gives the page's path. For a run, the data set may be other data. */
export async function writeReport(
  job: Job,
  folder: string,
  dataset: Dataset,
  device: Device,
  settings: ReportSettings,
): Promise<string> {
  const { storage, paths, version, wordOption } = job.platform;
  // Loaded here, so that other jobs need not wait for the plotting library.
  const { renderReport, REPORT_FILE } = await import("../report/page.js");
  const { runFindings, studyFindings } = await import("./steps/report-findings.js");
  const findingsOf = (await isStudy(job.platform, folder)) ? studyFindings : runFindings;
  const found = await findingsOf(job, folder, dataset, device, settings);
  const files = renderReport({
    ...found,
    warnings: found.warnings.map((warning) => wordOptions(warning, wordOption)),
    name: paths.parse(paths.resolve(folder)).base,
    version,
    samples: dataset.samples,
  });
  for (const [name, content] of files) {
    const path = paths.join(folder, name);
    // What is left of an earlier report would pass for a part of this one.
    await (content === undefined ? storage.remove(path) : storage.write(path, content));
  }
  return paths.join(folder, REPORT_FILE);
}
