// A run's state, data and settings, in words.
import { counted, listed, quoted, someOf } from "../../../src/phrases.js";
import { variantTitle } from "../../../src/report/titles.js";
import { OBJECTIVES } from "../../../src/train/objectives/index.js";
import type { Recipe } from "../../../src/train/recipe.js";
import { controlName } from "../../controls.js";
import type { DataChoice, StudyChoice } from "../../worker/jobs/requests.js";
import type { RunState } from "../../worker/jobs/run-state.js";

const SYNTHETIC = "These pairs are synthetic. They show that training works, and nothing about medicine.";
const NOT_STORED = "This browser would not store the run, so a reload loses it. Save what you need first.";

export function statusOf({ results, models, log, recipe, running }: RunState): string {
  if (results && !running)
    return models
      ? `A study of ${counted(models.total, "model")}`
      : `Trained for ${counted(log.length, "epoch")}`;
  const done = models
    ? `${models.done} of ${counted(models.total, "model")}`
    : `${log.length} of ${counted(recipe?.epochs ?? 0, "epoch")}`;
  return running ? `Training: ${done} done` : `Stopped after ${done}`;
}

export function factsOf(run: RunState): [title: string, text: string][] {
  const { source, outline, recipe, settings, study, test, begun } = run;
  const start = settings.init === "none" ? "random weights" : String(settings.init).replace(/\/$/, "");
  const facts = {
    Data: listed(source.data),
    "Read with": readingOf(source),
    Images: outline && !study && splitOf(outline.samples),
    Classes: outline && someOf(outline.classes.map(quoted)),
    "Test set": test && listed(test.data),
    Model: outline && !comparesModels(run) && `${outline.model}, from ${start}`,
    Settings: recipe && settingsOf(recipe, run),
    "Clinical values": listed(settings.covariate ?? []),
    Varied: recipe && listed(recipe.jitter),
    Study: study && designOf(study),
    Begun: new Date(begun).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
  };
  return Object.entries(facts).filter((fact): fact is [string, string] => !!fact[1]);
}

/** What the user must see, whatever they have folded away. */
export function cautionsOf({ synthetic, lasting }: RunState): string[] {
  return [...(lasting ? [] : [NOT_STORED]), ...(synthetic ? [SYNTHETIC] : [])];
}

/** A run's outline and recipe are then of only one of them. */
function comparesModels({ study }: RunState): boolean {
  return !!study?.compare?.some((entry) => !Object.hasOwn(OBJECTIVES, entry));
}

function designOf({ folds, seeds = 1, compare }: StudyChoice): string {
  const names = compare?.map((entry) => variantTitle(entry.split("=")[0]));
  return [`${folds} folds`, seeds > 1 && `${seeds} seeds`, names && `comparing ${listed(names)}`]
    .filter(Boolean)
    .join(", ");
}

export function splitOf({ train, validation, test }: Record<string, number>): string {
  return listed([
    `${train} for training`,
    validation > 0 && `${validation} for validation`,
    test > 0 && `${test} for a test`,
  ]);
}

function readingOf({ data, groupFrom, ...reading }: DataChoice): string {
  const inWords = (value: object | string | number): string => {
    if (typeof value !== "object") return String(value);
    if (Array.isArray(value)) return value.join(", ");
    return Object.entries(value)
      .map(([from, to]) => `${from} = ${to || "left out"}`)
      .join(", ");
  };
  return Object.entries({ ...reading, groupFrom: groupFrom && "by the files' names" })
    .filter(([, value]) => value)
    .map(([name, value]) => controlName(name) + (value === true ? "" : `: ${inWords(value as object)}`))
    .join(". ");
}

function settingsOf(recipe: Recipe, run: RunState): string {
  const { settings, study } = run;
  return [
    typeof settings.recipe === "string" && `the ${settings.recipe} recipe`,
    counted(recipe.epochs, "epoch"),
    `batch ${recipe.batch}`,
    !comparesModels(run) && `learning rate ${recipe.lr}`,
    !study?.compare && recipe.alignment !== "none" && `${recipe.alignment} alignment`,
    recipe.freeze === "backbone" && "a frozen backbone",
    typeof recipe.freeze === "number" && `${counted(recipe.freeze, "block")} frozen`,
    recipe.classWeights === "balanced" && "classes weighted equally",
    `seed ${recipe.seed}`,
  ]
    .filter(Boolean)
    .join(", ");
}
