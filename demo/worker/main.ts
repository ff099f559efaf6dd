// The worker that predicts, draws thumbnails and benchmarks. The benchmark starts one of its own.
import "./no-eval.js";
import { expose } from "comlink";
import { runBenchmark } from "./benchmark.js";
import { describeAdapter } from "./device.js";
import { imagesAmong } from "./images-among.js";
import {
  fromBase64,
  illustrate,
  openModel,
  openPackedModel,
  predict,
  predictionsFile,
  stopPredicting,
} from "./predicting.js";
import { thumbnailOf } from "./thumbnails.js";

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
  thumbnailOf,
  runBenchmark,
};

export type Engine = typeof engine;

expose(engine);
