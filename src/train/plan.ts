import { refuseLoneItems } from "../data/bags/gather.js";
import type { Dataset, Sample } from "../data/dataset.js";
import { classIndices, sameClasses } from "../data/labels.js";
import { counted, quoted } from "../phrases.js";
import { splitSamples, type Splits } from "../data/splits/splits.js";
import { InputError, option } from "../errors.js";
import { unseenMargin } from "../models/layout.js";
import type { Design } from "./design.js";
import { checkModelSize } from "./limits.js";
import { objectiveOf } from "./objectives/index.js";
import type { Recipe } from "./recipe.js";

/** A design, fitted to its data. */
export interface Plan extends Design {
  dataset: Dataset;
  splits: Splits;
  /** What the user should know about how it will train. */
  notes: string[];
  /** How many samples of a batch run at once, if the user has said. */
  microBatch?: number;
}

export function planRun(design: Design, dataset: Dataset): Plan {
  if (dataset.classes.length < 2) {
    const found =
      dataset.classes.length === 0 ? "no samples" : `only the class ${quoted(dataset.classes[0])}`;
    throw new InputError(`The data has ${found}. A classifier needs samples of two classes or more.`);
  }
  // A file of features may hold one row for its whole slide.
  if (design.recipe.pool && !dataset.features) refuseLoneItems(dataset.samples);
  checkModelSize(design, dataset.classes.length);
  const recipe = { ...design.recipe };
  const splits = splitSamples(dataset.samples, recipe);
  // Refuses weights that do not fit the classes, before anything is written.
  classWeightsOf(recipe, splits.train, dataset.classes);

  const notes: string[] = [];
  const unpaired = objectiveOf(recipe).needsPairs ? splits.train.filter(({ paired }) => !paired).length : 0;
  if (unpaired === splits.train.length) {
    recipe.alignment = "none";
    notes.push("The data has no paired images, so this trains a plain classifier.");
  } else if (unpaired > 0) {
    notes.push(`With no paired image, and so only the image loss: ${counted(unpaired, "training sample")}.`);
  }
  if (recipe.freeze !== "none" && recipe.init === "none" && !dataset.features)
    notes.push(`With ${option("init", "none")}, what ${option("freeze")} freezes stays random.`);
  if (recipe.patience > 0 && recipe.validation === 0)
    notes.push(`With ${option("validation", 0)}, training never stops early.`);
  notes.push(...scheduleNotes(recipe));
  const spare = unseenMargin(design.architecture);
  if (spare > 0)
    notes.push(`The image size is not a whole number of patches: its last ${spare} px are never seen.`);
  return { ...design, recipe, dataset, splits, notes };
}

/** Notes and not errors, since a run that was begun with such a setting must still resume. */
function scheduleNotes({ warmupEpochs, epochs, lr, optimizer }: Recipe): string[] {
  const notes: string[] = [];
  if (warmupEpochs >= epochs) {
    notes.push(
      `The warm-up, ${option("warmupEpochs", warmupEpochs)}, is ${warmupEpochs > epochs ? "longer than" : "as long as"} the run, ` +
        `${option("epochs", epochs)}, so it never trains at the full learning rate. Shorten it to about a tenth of the run.`,
    );
  }
  if (lr === 0) notes.push(`With ${option("lr", 0)}, the model learns nothing.`);
  if (lr >= (optimizer === "adamw" ? 0.1 : 1))
    notes.push(
      `${option("lr", lr)} is very high for ${optimizer}, and training may diverge. The built-in recipes use 0.002 or less.`,
    );
  return notes;
}

export function labelIndices(samples: Sample[], classes: string[]): number[] {
  const labels = samples.map(({ label }) => label);
  return classIndices(labels, classes);
}

/** In the order of `classes`. `balanced` gives each class the same total weight, with a mean of 1 a sample. */
export function classWeightsOf(
  { classWeights }: Recipe,
  samples: Sample[],
  classes: string[],
): number[] | undefined {
  if (classWeights === "none") return undefined;
  if (classWeights === "balanced") {
    const counts = classes.map(() => 0);
    for (const label of labelIndices(samples, classes)) counts[label]++;
    return counts.map((count) => samples.length / (classes.length * count));
  }
  const named = Object.keys(classWeights);
  if (!sameClasses(named, classes)) {
    throw new InputError(
      `The recipe's "classWeights" must name exactly the classes ${classes.map(quoted).join(", ")}.`,
    );
  }
  return classIndices(classes, named).map((index) => classWeights[named[index]]);
}
