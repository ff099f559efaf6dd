// All work on images and on the GPU happens here. Each view starts a worker of its own.
import "./no-eval.js";
import { expose } from "comlink";
import { runBenchmark } from "./benchmark.js";
import { describeAdapter } from "./device.js";
import { imagesAmong } from "./picked-files.js";
import {
  fromBase64,
  illustrate,
  openModel,
  openPackedModel,
  predict,
  predictionsFile,
  stopPredicting,
} from "./predicting.js";
import { discardRun, readRunEntry, readSavedRun, trainedModel } from "./saved-run.js";
import { sheetsIn } from "./sheets.js";
import { resumeRun, setPaused, startRun, stopRun } from "./training.js";

const engine = {
  describeAdapter,
  sheetsIn,
  imagesAmong,
  startRun,
  resumeRun,
  setPaused,
  stopRun,
  readRunEntry,
  readSavedRun,
  discardRun,
  trainedModel,
  openModel,
  fromBase64,
  openPackedModel,
  predict,
  predictionsFile,
  stopPredicting,
  illustrate,
  runBenchmark,
};

export type Engine = typeof engine;

expose(engine);
