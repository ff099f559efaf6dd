// The worker that predicts and benchmarks. Each view starts one of its own.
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

const engine = {
  describeAdapter,
  imagesAmong,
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
