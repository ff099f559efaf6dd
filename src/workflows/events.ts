import type { EpochLog } from "../train/checkpoint.js";
import type { Recipe } from "../train/recipe.js";
import type { StepReport } from "../train/trainer.js";
import type { CheckResult } from "./check.js";
import type { RowShape } from "./steps/prediction-rows.js";

/** What a job tells its caller as it goes. Later releases may add kinds. */
export type JobEvent =
  /** What the job is doing or has decided, as a sentence. */
  | { kind: "status"; text: string }
  /** What the user should know but need not fix. */
  | { kind: "note"; text: string }
  | { kind: "progress"; activity: string; done: number; total: number }
  /** Counts bytes. */
  | { kind: "download"; file: string; done: number; total: number }
  /** `check` has read the data, and has still to use the device. */
  | { kind: "checked"; findings: CheckResult }
  /** `predict` has listed its images, and its rows will have this shape. */
  | ({ kind: "predicting" } & RowShape)
  | ({ kind: "run" } & RunOutline)
  | ({ kind: "step" } & StepReport)
  | ({ kind: "epoch" } & EpochLog);

/** A run that is about to begin or resume. */
export interface RunOutline {
  recipe: Recipe;
  /** The architecture, in words. */
  model: string;
  classes: string[];
  samples: { train: number; validation: number; test: number };
}
