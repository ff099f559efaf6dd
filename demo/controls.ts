import { asFlag } from "../src/cli/wording.js";

/** What the page calls the options that it has. */
const CONTROLS: Record<string, string> = {
  layout: "What each level of folders is",
  column: "Columns",
  oneHot: "a column for each class",
  join: "Add the columns of",
  root: "Find images by name or id in",
  pairedWhen: "A row is the paired image when",
  groupFrom: "Patient from the file's name",
  mapLabel: "Rename, merge or leave out classes",
  masks: "Masks",
  maskLabel: "The masks' colours",
  bitDepth: "Bits used of 16-bit images",
  init: "Start from",
  arch: "Start from",
  epochs: "Epochs",
  batch: "Batch",
  lr: "Learning rate",
  imageSize: "Image size",
  validation: "Share for validation",
  test: "Share for a test",
  seed: "Seed",
  alignment: "Alignment",
  classWeights: "Give rare classes equal weight",
  freeze: "Freeze",
  positive: "Class to find",
  threshold: "Threshold",
  abstain: "Not sure",
  folds: "Folds",
  seeds: "Seeds for each",
  compare: "Compare",
  by: "Also give results by column",
  imageKind: "Images that it takes",
  trainedOn: "Where the data came from",
  scores: "Score a test set",
};

export function asControl(name: string, value?: string): string {
  if (name === "out") return "run";
  if (!Object.hasOwn(CONTROLS, name)) return `the command line's ${asFlag(name, value)}`;
  const control = `“${CONTROLS[name]}”`;
  return value === undefined || name === "column" ? control : `${control} at ${value}`;
}

/** An option's name, for a list of what was chosen. */
export function controlName(name: string): string {
  return CONTROLS[name] ?? name;
}
