// What the page calls each option, on its control and in a workflow's messages alike.
import "./worker/no-eval.js";
import { asFlag } from "../src/cli/wording.js";
import { declarationsOf } from "../src/options.js";
import { capitalised, percent } from "../src/report/wording.js";
import { readingOptions } from "../src/workflows/steps/data.js";
import { recipeOptions } from "../src/workflows/steps/design.js";

/** The page makes a control for each of these from its declaration. */
const DECLARED = declarationsOf({ ...readingOptions, ...recipeOptions });

/** The options whose own names would not do, and those that have a control but are not among the declared. */
const CONTROLS: Record<string, string> = {
  layout: "What each level of folders is",
  column: "Columns",
  oneHot: "There is a column for each diagnosis",
  join: "Add the columns of",
  root: "Find images by name or id in",
  pairedWhen: "A row is the paired image when",
  groupFrom: "Which images are of the same patient?",
  independent: "Every image is of a different patient",
  resplit: "Draw a new split",
  microns: "The tiles' µm a pixel",
  slideMicrons: "The slides' own µm a pixel",
  pool: "One answer for each patient",
  covariate: "Clinical values to weigh with the images",
  mapLabel: "Rename, merge or leave out classes",
  maskLabel: "The masks' colours",
  bitDepth: "Bits used of 16-bit images",
  cropped: "The images are cut closely round the lesion",
  init: "Choose a model",
  arch: "Architecture",
  lr: "Learning rate",
  autoLr: "Learning rate to suit the model",
  validation: "Share for validation",
  test: "Share for a test",
  positive: "Class to find",
  threshold: "Threshold",
  abstain: "Answers of “not sure”",
  folds: "Folds",
  seeds: "Seeds for each",
  compare: "Compare",
  by: "Also give results by column",
  reader: "Compare with a doctor's answers or a score",
  imageKind: "Images that it takes",
  trainedOn: "Where the data came from",
  scores: "Test it on other images",
};

export function controlName(name: string): string {
  return CONTROLS[name] ?? capitalised(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
}

/** Whether the page takes and shows the option's value in percent. */
export function isShare(name: string): boolean {
  const word = DECLARED.find((declared) => declared.name === name)?.value;
  return word === "fraction" || word === "share" || name === "abstain" || name === "threshold";
}

export function asControl(name: string, value?: string): string {
  if (name === "out") return "run";
  if (!Object.hasOwn(CONTROLS, name) && !DECLARED.some((declared) => declared.name === name))
    return `the command line's ${asFlag(name, value)}`;
  const control = `“${controlName(name)}”`;
  // The user never typed these two, which the page wrote from their answers.
  if (value === undefined || name === "column" || name === "groupFrom") return control;
  return `${control} at ${isShare(name) ? value.replace(/[\d.]+$/, (share) => percent(Number(share))) : value}`;
}
