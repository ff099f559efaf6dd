// Shows how a run's training went: the epoch that was kept, and the curves.
import { objectiveOf } from "../../../src/train/objectives/index.js";
import { bestEpoch } from "../../../src/train/run.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import { byId, percent, setText } from "../dom.js";
import { drawCurves } from "./curves.js";

export function showTraining(run: RunState): void {
  const { log, recipe } = run;
  setText("kept-epoch", keptEpochOf(run));
  byId("curves").hidden = log.length === 0;
  if (!recipe || log.length === 0) return;
  const losses = objectiveOf(recipe).terms.map((name) => ({
    name,
    values: log.map(({ losses }) => losses[name]),
  }));
  const scores = (["accuracy", "auc", "loss"] as const).map((name) => ({
    name: name === "auc" ? "AUC" : name,
    values: log.map(({ validation }) => validation?.[name] ?? NaN),
  }));
  byId("validation-part").hidden = !log[0].validation;
  const { epochs } = recipe;
  drawCurves(byId("loss-curves"), losses, { epochs, marked: log.length });
  drawCurves(byId("validation-curves"), scores, { epochs, marked: bestEpoch(log, recipe).epoch });
}

function keptEpochOf({ log, recipe, study }: RunState): string {
  if (!recipe || log.length === 0) return "The curves appear when the first epoch ends.";
  if (study) return "These curves are of the latest model. The report has every model's.";
  const { epoch, validation } = bestEpoch(log, recipe);
  const why = validation && recipe.validation > 0 ? "which had the lowest validation loss" : "the latest";
  const score = validation ? ` Its validation accuracy is ${percent(validation.accuracy)}.` : "";
  return `The model kept is that of epoch ${epoch}, ${why}.${score}`;
}
