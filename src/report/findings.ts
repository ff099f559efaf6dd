// Everything that a report shows, as plain data. A single run is a study of one variant and one fold.
import type { Modality, Sample } from "../data/dataset.js";
import type { Shortcut } from "../data/shortcuts/shortcuts.js";
import type { Splits } from "../data/splits/splits.js";
import type { Subgroup } from "../evaluate/subgroups.js";
import type { Tuning } from "../gpu/tuning.js";
import type { Inputs } from "../models/covariates.js";
import type { Architecture, Decision, Preprocessing, StoredModel } from "../models/stored.js";
import type { EpochLog } from "../train/checkpoint.js";
import type { Recipe } from "../train/recipe.js";
import type { Doubt } from "../study/label-doubts.js";
import type { LearningCurve } from "../study/learning-curve.js";
import type { ReaderComparison } from "../study/readers/comparison.js";
import type { OutOfFold, StudyResults } from "../study/results.js";

export interface Findings {
  /** The folder's. */
  name?: string;
  /** Of the lumengrad that makes the report. */
  version: string;
  basis: Basis;
  /** The whole data set, scored or not. */
  samples: Sample[];
  /** From reading the data. They may name files and groups. */
  warnings: string[];
  /** These name none. */
  cautions?: string[];
  /** What predicts the label in the folder's own data, besides the pictures' content. */
  shortcuts?: Shortcut[];
  /** How the data's labels were renamed. One mapped to "" was left out. */
  mapLabel?: Record<string, string>;
  /** Says which of the models' classes were summed for these scores. */
  merged?: string;
  /** Whether the report must hold no image, group id, file name or path. */
  anonymous?: boolean;
  variants: Variant[];
  /** Absent when a run held nothing out. */
  scored?: Scored;
  /** Other data, scored beside the folder's own. */
  external?: ScoredSet & { paths: string[]; samples: Sample[] };
}

/** Which samples were scored. */
export type Basis =
  | { kind: "folds"; folds: number; sampleFolds: number[] }
  | { kind: "test" | "validation" | "nothing"; splits: Splits }
  | { kind: "other"; paths: string[] };

export interface Variant {
  name: string;
  recipe: Recipe;
  architecture: Architecture;
  preprocessing: Preprocessing;
  reading?: Partial<StoredModel["reading"]>;
  /** A run for each fold, in order, and then the same for each other seed. */
  runs: Run[];
  /** Absent if there is only one. */
  seeds?: number[];
  /** With clinical values, each trained variant gives several rows, which differ in what they are given. */
  inputs?: Inputs;
}

export interface Run extends Pick<StoredModel, "pooling" | "covariates"> {
  log: EpochLog[];
  keptEpoch: number;
  adapter: string;
  kernels: Tuning;
  decision?: Decision;
}

export interface ScoredSet {
  results: StudyResults;
  predictions: OutOfFold[];
  /** For each variant. */
  subgroups: Subgroup[][];
  /** Says what the models had already seen of these samples. */
  leaks: string[];
  /** Says that these images, as a whole, are unlike those that the models learnt from. */
  shift?: string[];
  /** For each variant, those whose labels it found least likely. They have no sides in a report without images. */
  mistakes: Example[][];
  readers?: ReaderComparison;
}

export interface Scored extends ScoredSet {
  /** For each variant. */
  closeUps: CloseUp[];
  /** Of the groups that a study held out. */
  test?: ScoredSet;
  /** Only a study has scored all its labels with models that never saw them. */
  review?: Review;
  learningCurves?: LearningCurve[];
}

export interface Review {
  /** Of every sample in the folds, the most doubtful first. */
  doubts: Doubt[];
  /** The first few of those. */
  shown: (Doubt & { picture?: string })[];
}

/** What lies behind a variant's scores. */
export interface CloseUp {
  /** Each fold's model has a space of its own. */
  embedding: { prediction: OutOfFold; x: number; y: number }[];
  /** Empty in a report without images. */
  examples: Example[];
  /** In place of `examples`, where the samples are cases. */
  cases?: ExplainedCase[];
}

/** Why a case got its answer. `evidence` is what an item adds to the log odds of the predicted class. */
export interface ExplainedCase {
  prediction: OutOfFold;
  /** How many cells, frames or tiles it has. */
  size: number;
  /** The most telling first. */
  items: { name: string; picture: string; evidence: number; attention?: number }[];
  /** Of a video, with times in seconds. */
  timeline?: { time: number; evidence: number }[];
  /** Of a slide: its tiles' evidence, drawn over it. */
  slideMap?: string;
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
