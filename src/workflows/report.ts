import { z } from "zod";
import { wordOptions } from "../errors.js";
import type { Device } from "../gpu/device.js";
import { REPORT_FILE } from "../report/files.js";
import { PRIMARY_METRICS } from "../study/results.js";
import { isStudy, readStudyRecord } from "./folders/study-folder.js";
import { outputOptions, Outputs } from "./outputs/outputs.js";
import { anonymousReport, reportFile, reportFiles } from "./outputs/report-files.js";
import type { Platform } from "./platform.js";
import { readingOptions, sourceOf } from "./steps/data.js";
import { decisionOptions } from "./steps/decision.js";
import { deviceOptions, forInference, onDevice } from "./steps/device.js";
import { checkOptions, Job, jobOptions, pathOption, pathsOption } from "./steps/job.js";
import { modelReadingOptions } from "./steps/model-reading.js";
import { gatherData, type ReportData } from "./steps/report-data.js";
import { writeReviewSheet } from "./steps/report-review-sheet.js";
import type { ReportSettings } from "./steps/report-scorer.js";
import { byOption } from "./steps/scoring.js";

/** What a report holds, whether `report` or `study` writes it. */
export const contentOptions = {
  images: z
    .boolean()
    .optional()
    .meta({ section: "Results", helpOff: "leave the data's images out of the report" }),
  anonymous: z.boolean().optional().meta({
    section: "Results",
    help: "leave every image, group id, file name and path out of the report, and keep it so when it is made again",
  }),
  primary: z.enum(PRIMARY_METRICS).optional().meta({
    section: "Results",
    value: "metric",
    help: "the metric that leads and ranks; auc, unless the study named another",
  }),
  by: byOption,
  reader: byOption.meta({
    section: "Results",
    value: "column",
    help: "also compare with a sheet's column of a doctor's answers or a clinical score; give a score its cut-off as \"count>=5\"",
  }),
};

export const reportOptions = z.strictObject({
  /** A study's or a run's folder. */
  folder: pathOption,
  /** Its data, if that has moved, or other labelled data to score beside it. */
  data: pathsOption.optional(),
  ...readingOptions,
  cropped: modelReadingOptions.cropped,
  out: pathOption
    .optional()
    .meta({ value: "dir", help: "the folder for the report, in place of the study's or the run's own" }),
  ...outputOptions,
  ...contentOptions,
  ...decisionOptions,
  ...deviceOptions,
  ...jobOptions,
});

export type ReportOptions = z.input<typeof reportOptions>;

export interface ReportResult {
  /** The path of report.html. */
  report: string;
}

/** Writes report.html, figures/ and tables/ for a study or a run. */
export async function report(platform: Platform, given: ReportOptions): Promise<ReportResult> {
  const options = checkOptions(reportOptions, given);
  const { folder, data, out = folder } = options;
  const outputs = new Outputs(platform, { ...options, model: folder });
  const job = new Job(outputs.platform, options);
  const subject = { study: await isStudy(platform, folder), otherData: data !== undefined };
  await outputs.claim(reportFiles(platform.paths, out, subject));
  const study = subject.study ? await readStudyRecord(platform, folder) : undefined;
  const { images = study?.images ?? true } = options;
  // A folder that holds an anonymous report may be about to be sent.
  const anonymous =
    options.anonymous ??
    ((await outputs.isEarlier(anonymousReport(platform.paths, out))) || !!study?.anonymous);
  const gathered = await gatherData(job, folder, sourceOf({ ...options, data: data ?? [] }), options.cropped);
  return onDevice(job, forInference(options), async (device) => ({
    report: await writeReport(job, device, gathered, { ...options, images, anonymous, out, outputs }),
  }));
}

/** Gives the page's path. */
export async function writeReport(
  job: Job,
  device: Device,
  data: ReportData,
  settings: ReportSettings & { out: string; outputs: Outputs },
): Promise<string> {
  const { paths, version, wordOption } = job.platform;
  const { anonymous, out, outputs } = settings;
  // Loaded here, so that other jobs need not wait for the plotting library.
  const { renderReport } = await import("../report/page.js");
  const { findingsOf } = await import("./steps/report-findings.js");
  const found = await findingsOf(job, device, data, { ...settings, images: settings.images && !anonymous });
  if (found.merged) job.status(found.merged);
  // These are the user's to read, even where the report may not print them.
  if (anonymous) job.note(...found.warnings);
  const findings = {
    ...found,
    warnings: found.warnings.map((warning) => wordOptions(warning, wordOption)),
    name: paths.parse(paths.resolve(data.folder)).base,
    version,
    anonymous,
  };
  const files = renderReport(findings);
  // All or nothing, even if a file came while the report was being made.
  await outputs.claim(
    [...files].map(([name, content]) => content !== undefined && reportFile(paths, out, name)),
  );
  for (const [name, content] of files) {
    const file = reportFile(paths, out, name);
    // What is left of an earlier report would pass for a part of this one.
    await (content === undefined ? outputs.removeEarlier(file) : outputs.write(file, content));
  }
  await writeReviewSheet(job, outputs, out, findings);
  return paths.join(out, REPORT_FILE);
}
