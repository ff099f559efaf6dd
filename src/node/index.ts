// The jobs, and what only Node has. Each export is kept working in later releases, so add with care.
import { check as checkOn } from "../workflows/check.js";
import { evaluate as evaluateOn } from "../workflows/evaluate.js";
import { explain as explainOn } from "../workflows/explain.js";
import { exportModel as exportOn } from "../workflows/export.js";
import type { StudyMetrics } from "../workflows/folders/study-outcome.js";
import { exportPage as exportPageOn } from "../workflows/page.js";
import { predict as predictOn } from "../workflows/predict.js";
import { report as reportOn } from "../workflows/report.js";
import { study as studyOn, type StudyOptions, type TaskResult } from "../workflows/study.js";
import { train as trainOn } from "../workflows/train.js";
import { nodePlatform } from "./platform.js";

export { decodeImage } from "./images/decode.js";
export { openDevice, type NodeDeviceOptions } from "./device.js";
export { readModel } from "./storage/model-folder.js";
export type { Assessment } from "../evaluate/assessment.js";
export type { EpochLog } from "../train/checkpoint.js";
export type { Recipe } from "../train/recipe.js";
export type { CheckOptions, CheckResult } from "../workflows/check.js";
export type { EvaluateOptions, Evaluation } from "../workflows/evaluate.js";
export type { JobEvent } from "../workflows/events.js";
export type { ExplainOptions, WrittenHeatMap } from "../workflows/explain.js";
export type { ExportedFile, ExportOptions } from "../workflows/export.js";
export type { ExportedPage, PageOptions } from "../workflows/page.js";
export type { PredictOptions } from "../workflows/predict.js";
export type { PredictedGroup, PredictedImage, PredictionRow } from "../workflows/steps/prediction-rows.js";
export type { ReportOptions, ReportResult } from "../workflows/report.js";
export type { TrainOptions, TrainResult } from "../workflows/train.js";
export type { DownloadProgress } from "./hub.js";
export type { StudyMetrics, StudyOptions, TaskResult };

function onNode<Options, Result>(
  workflow: (platform: typeof nodePlatform, options: Options) => Promise<Result>,
): (options: Options) => Promise<Result> {
  return (options) => workflow(nodePlatform, options);
}

/** Finds what would be trained on. Problems with the data are listed in the result, and not thrown. */
export const check = onNode(checkOn);
/** Trains a model. The same call again resumes. */
export const train = onNode(trainOn);
/** Scores a model on labelled data. */
export const evaluate = onNode(evaluateOn);
/** Classifies images. */
export const predict = onNode(predictOn);
/** Draws attention maps and Grad-CAM over images, as PNG files. */
export const explain = onNode(explainOn);
/** Writes report.html for a study or a run. */
export const report = onNode(reportOn);
/** Writes a model in a form that runs elsewhere. */
export const exportModel = onNode(exportOn);
/** Writes the page that trains in a browser as one file, with a starting model in it. */
export const exportPage = onNode(exportPageOn);

/** Cross-validates and compares models, and writes a report. The same call again does what is left. */
export function study(options: StudyOptions & { task?: undefined }): Promise<StudyMetrics>;
export function study(options: StudyOptions & { task: number }): Promise<TaskResult>;
export function study(options: StudyOptions): Promise<StudyMetrics | TaskResult>;
export function study(options: StudyOptions): Promise<StudyMetrics | TaskResult> {
  return studyOn(nodePlatform, options);
}
