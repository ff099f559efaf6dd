// Everything that a report shows, as plain data. A single run is a study of one variant and one fold.
import type { Modality, Sample } from "../data/dataset.js";
import type { Splits } from "../data/splits/splits.js";
import type { Tuning } from "../gpu/tuning.js";
import type { Architecture, Preprocessing } from "../models/stored.js";
import type { EpochLog } from "../train/checkpoint.js";
import type { Recipe } from "../train/recipe.js";
import type { OutOfFold, StudyResults } from "../study/results.js";

export interface Findings {
  /** The folder's. */
  name: string;
  /** Of the lumengrad that makes the report. */
  version: string;
  basis: Basis;
  /** The whole data set, scored or not. */
  samples: Sample[];
  warnings: string[];
  variants: Variant[];
  /** Absent when a run held nothing out. */
  scored?: Scored;
}

/** Which samples were scored. */
export type Basis =
  | { kind: "folds"; folds: number }
  | { kind: "test" | "validation" | "nothing"; splits: Splits }
  | { kind: "other"; paths: string[] };

export interface Variant {
  name: string;
  recipe: Recipe;
  architecture: Architecture;
  preprocessing: Preprocessing;
  /** A run for each fold, in order. */
  runs: Run[];
}

export interface Run {
  log: EpochLog[];
  keptEpoch: number;
  adapter: string;
  kernels: Tuning;
}

export interface Scored {
  results: StudyResults;
  predictions: OutOfFold[];
  /** For each variant. */
  closeUps: CloseUp[];
  /** Of the groups that a study kept back. */
  test?: StudyResults;
}

/** What lies behind a variant's scores. */
export interface CloseUp {
  /** Of the first fold alone: each fold's model has a space of its own. */
  embedding: { prediction: OutOfFold; x: number; y: number }[];
  /** Empty in a report without images. */
  examples: Example[];
  /** The most confident first. */
  mistakes: { prediction: OutOfFold; picture?: string }[];
}

/** A sample's heat maps. Pictures are data URLs. */
export interface Example {
  prediction: OutOfFold;
  sides: {
    modality: Modality;
    picture: string;
    probabilities: number[];
    maps: { title: string; picture: string; flat: boolean }[];
  }[];
}
