// What the page's forms ask for. Each part is some of a workflow's options, under their own names.
import type { z } from "zod";
import type { Shortcut } from "../../../src/data/shortcuts/shortcuts.js";
import type { DecisionOptions } from "../../../src/evaluate/operating-point.js";
import type { PageStart } from "../../../src/workflows/page.js";
import type { readingOptions } from "../../../src/workflows/steps/data.js";
import type { recipeOptions } from "../../../src/workflows/steps/design.js";
import type { StudyOptions } from "../../../src/workflows/study.js";
import type { PickedFile } from "../picked-files.js";

/** Its paths start with the name of one picked folder. */
export type DataChoice = z.input<z.ZodObject<typeof readingOptions>> & {
  data: string[];
  /** Only for data to test on. */
  cropped?: boolean;
};

export type Settings = z.input<z.ZodObject<typeof recipeOptions>> & { covariate?: string[] };

export type StudyChoice = Pick<StudyOptions, "folds" | "compare" | "seeds">;

/** The model that `settings.init` names: in a folder, in the page itself, or as an earlier run kept it. */
export type StartChoice =
  { files: PickedFile[] } | { description: PageStart; blob: Blob } | { ofRun: string };

export interface RunRequest {
  name: string;
  source: DataChoice;
  /** Whether the folder is the page's own, which it can make again. */
  synthetic?: boolean;
  /** What the check found to predict the label, besides the pictures' content. It tempers the result. */
  shortcuts?: Shortcut[];
  settings: Settings;
  decision: DecisionOptions;
  /** Without it, the run is of one model. */
  study?: StudyChoice;
  /** Other data, to score the finished models on. */
  test?: DataChoice;
}

/** What is never stored, and so comes with each job. */
export interface Materials {
  files: PickedFile[];
  start?: StartChoice;
}
