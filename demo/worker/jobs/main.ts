// The worker of the Train view. Each job is a call of the workflow that the command line calls.
import "../no-eval.js";
import { expose } from "comlink";
import { checkData } from "./checking.js";
import { contentsOf } from "./folder-contents.js";
import { adoptReleasedRun } from "./released-run.js";
import { listRuns } from "./run-state.js";
import { deleteRun } from "./runs.js";
import { modelFiles, predictionFiles, predictorFile, reportFiles } from "./saving.js";
import { scoredImages } from "./scored-images.js";
import { setPaused, stopJob } from "./session.js";
import { syntheticFolder } from "./synthetic-folder.js";
import { confirmFolder, continueRun, scoreRun, startRun } from "./training.js";

const jobs = {
  contentsOf,
  syntheticFolder,
  checkData,
  startRun,
  continueRun,
  confirmFolder,
  scoreRun,
  setPaused,
  stopJob,
  adoptReleasedRun,
  listRuns,
  deleteRun,
  scoredImages,
  reportFiles,
  predictionFiles,
  modelFiles,
  predictorFile,
};

export type Jobs = typeof jobs;

expose(jobs);
