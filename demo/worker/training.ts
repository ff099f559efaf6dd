import { counted, quoted, someOf } from "../../src/phrases.js";
import { InputError } from "../../src/errors.js";
import { framingOf } from "../../src/evaluate/classifier.js";
import type { Device } from "../../src/gpu/device.js";
import { describeArchitecture } from "../../src/models/layout.js";
import type { EpochLog } from "../../src/train/checkpoint.js";
import { dataNeeds, type Design, designModel } from "../../src/train/design.js";
import { type Plan, planRun } from "../../src/train/plan.js";
import { amendRecipe, parseRecipe, type Recipe } from "../../src/train/recipe.js";
import { type RunObserver, type RunStore, runTraining } from "../../src/train/run.js";
import { openDataset, syntheticDataset } from "./datasets.js";
import { onGpu } from "./device.js";
import { readModel } from "./model-files.js";
import { Pace, type Progress } from "./pace.js";
import type { PickedFile } from "./picked-files.js";
import { type Responses, watchResponses } from "./responses.js";
import * as saved from "./saved-run.js";

export interface RunRequest {
  /** Without it, the run trains on synthetic pairs. `path` is the folder, or a manifest in it. */
  data?: { files: PickedFile[]; path: string };
  /** The files of a starting model. */
  start?: PickedFile[];
  recipe: Recipe;
}

export type RunEvent =
  | { kind: "busy"; activity: string; done: number; total: number }
  | { kind: "planned"; run: saved.SavedRun }
  | { kind: "step"; progress: Progress }
  | { kind: "epoch"; epoch: EpochLog; lasting: boolean }
  | { kind: "responses"; responses: Responses };

type Listener = (event: RunEvent) => void;

const SYNTHETIC_PAIRS = 128;

let pace = new Pace();

/** Replaces the saved run, but only once the new one's data and model have proved usable. */
export function startRun({ data, start, recipe }: RunRequest, tell: Listener): Promise<void> {
  pace = new Pace();
  return saved.withRunLock(async () => {
    const startModel = start && (await readModel(start));
    const checked = amendRecipe(recipe, {}, (field) => `The setting "${field}"`);
    const plan = await planOn(data, designModel(checked, {}, startModel), tell);
    const { fingerprint, warnings } = plan.dataset;
    const notes = [...warnings, ...plan.notes];
    const record = { recipe: plan.recipe, path: data?.path, fingerprint, summary: summaryOf(plan), notes };
    await saved.replaceRun(record, startModel);
    await train(plan, { ...record, log: [] }, tell);
  });
}

/** Images are not stored, so a run on a folder needs that folder's `files` again. */
export function resumeRun(files: PickedFile[] | undefined, tell: Listener): Promise<void> {
  pace = new Pace();
  return saved.withRunLock(async () => {
    const run = await saved.readSavedRun();
    if (!run) throw new InputError("The saved run is gone: another tab may have discarded it.");
    const recipe = parseRecipe(run.recipe, "The saved run");
    const design = designModel(recipe, {}, await saved.startingPoint());
    const data = files && run.path ? { files, path: movedInto(files, run.path) } : undefined;
    const plan = await planOn(data, design, tell);
    if (plan.dataset.fingerprint !== run.fingerprint) {
      throw new InputError(
        `These are not the images, labels and groups that the run began with. Choose ${run.path} as it was then, or start a new run.`,
      );
    }
    await train(plan, run, tell);
  });
}

export function setPaused(paused: boolean): void {
  pace.setPaused(paused);
}

export function stopRun(): void {
  pace.stop();
}

/** The same place in the chosen folder, whatever that is called now. */
function movedInto([{ path: chosen }]: PickedFile[], path: string): string {
  return path.replace(/^[^/]*/, () => chosen.split("/")[0]);
}

async function planOn(data: RunRequest["data"], design: Design, tell: Listener): Promise<Plan> {
  const onProgress = (done: number, total: number): void => {
    pace.signal.throwIfAborted();
    tell({ kind: "busy", activity: "Reading images", done, total });
  };
  const options = { ...dataNeeds(design.recipe), framing: framingOf(design), onProgress };
  const dataset = data
    ? await openDataset(data.files, data.path, options)
    : syntheticDataset(SYNTHETIC_PAIRS, options);
  return planRun(design, dataset);
}

function summaryOf({ architecture, splits, dataset }: Plan): string {
  const heldOut = splits.validation.length > 0 ? ` and ${splits.validation.length} for validation` : "";
  const samples = `${counted(splits.train.length, "sample")} for training${heldOut}`;
  return `Model: ${describeArchitecture(architecture)}. Data: ${samples}, of ${someOf(dataset.classes.map(quoted))}.`;
}

function train(plan: Plan, run: saved.SavedRun, tell: Listener): Promise<void> {
  tell({ kind: "planned", run });
  const work = async (device: Device): Promise<void> => {
    const showResponses = await watchResponses(device, plan, (responses) =>
      tell({ kind: "responses", responses }),
    );
    if (run.log.length === 0) await showResponses?.(0);

    let lasting = true;
    const store: RunStore = {
      ...saved.runStore,
      async saveCheckpoint(checkpoint) {
        lasting = await saved.saveCheckpoint(checkpoint);
        if (!checkpoint.partial) await showResponses?.(checkpoint.log.length, checkpoint.tensors);
      },
    };
    const observer: RunObserver = {
      onFeatures: (done, total) =>
        tell({ kind: "busy", activity: "Running the frozen backbones", done, total }),
      onStep: (report) => tell({ kind: "step", progress: pace.note(report, plan.recipe.epochs) }),
      onEpoch: (epoch) => tell({ kind: "epoch", epoch, lasting }),
    };
    await runTraining(device, plan, store, observer, pace.signal);
  };
  return onGpu(plan.recipe.precision, work, pace);
}
