// The page's one run, trained by the same workflow as the command line's.
import { InputError } from "../../src/errors.js";
import type { Assessment } from "../../src/evaluate/assessment.js";
import type { StoredModel } from "../../src/models/stored.js";
import { counted, quoted, someOf } from "../../src/phrases.js";
import type { Recipe } from "../../src/train/recipe.js";
import { evaluate } from "../../src/workflows/evaluate.js";
import type { JobEvent, RunOutline } from "../../src/workflows/events.js";
import { type Speed, Speedometer } from "../../src/workflows/speedometer.js";
import { train, type TrainHooks } from "../../src/workflows/train.js";
import { chosenCore } from "./device.js";
import { readModel } from "./model-files.js";
import { Pace } from "./pace.js";
import type { PickedFile } from "./picked-files.js";
import { browserPlatform } from "./platform.js";
import { type Responses, watchResponses } from "./responses.js";
import * as saved from "./saved-run.js";
import { isLasting } from "./storage.js";
import { syntheticDataset } from "./synthetic-data.js";

export interface RunRequest {
  /** Without it, the run trains on synthetic pairs. */
  data?: saved.DataChoice & { files: PickedFile[] };
  /** The files of a starting model. */
  start?: PickedFile[];
  recipe: Recipe;
}

export type RunEvent =
  | Extract<JobEvent, { kind: "progress" }>
  | (Extract<JobEvent, { kind: "step" }> & Partial<Speed>)
  | { kind: "saved"; run: saved.SavedRun; lasting: boolean }
  | { kind: "responses"; responses: Responses };

type Listener = (event: RunEvent) => void;

const SYNTHETIC_PAIRS = 128;

let pace = new Pace();
let speedometer: Speedometer | undefined;

/** Replaces the saved run, but only once the new one's data, model and device have proved usable. */
export function startRun({ data, start, recipe }: RunRequest, tell: Listener): Promise<void> {
  pace = new Pace();
  return saved.withRunLock(async () =>
    trainInto(crypto.randomUUID(), { data, recipe, start: start && (await readModel(start)) }, tell),
  );
}

/** Images are not stored, so a run on a folder needs that folder's `files` again. */
export function resumeRun(shown: string, files: PickedFile[] | undefined, tell: Listener): Promise<void> {
  pace = new Pace();
  return saved.withRunLock(async () => {
    const run = await saved.readRunEntry();
    if (run?.out !== shown)
      throw new InputError("This run is gone: another tab has replaced or discarded it.");
    const { path, columns, test, recipe } = run;
    const data =
      files && path
        ? { files, path: movedInto(files, path), columns, test: test && movedInto(files, test) }
        : undefined;
    await trainInto(run.out, { data, recipe, start: await saved.startingPoint() }, tell).catch(
      (cause: Error) => {
        if (!(cause instanceof InputError && cause.option === "data")) throw cause;
        throw new InputError(
          `These are not the images, labels and groups that the run began with. Choose ${path} as it was then, or start a new run.`,
        );
      },
    );
  });
}

export function setPaused(paused: boolean): void {
  pace.setPaused(paused);
  speedometer?.skip();
}

export function stopRun(): void {
  pace.stop();
}

/** The same path within the chosen folder, whatever that is called now. */
function movedInto([{ path: chosen }]: PickedFile[], path: string): string {
  return path.replace(/^[^/]*/, () => chosen.split("/")[0]);
}

async function trainInto(
  out: string,
  { data, recipe, start }: Omit<RunRequest, "start"> & { start?: StoredModel },
  tell: Listener,
): Promise<void> {
  const entry: saved.RunEntry = {
    out,
    recipe,
    path: data?.path,
    columns: data?.columns,
    test: data?.test,
    summary: "",
    notes: [],
  };
  speedometer = new Speedometer(recipe.epochs);
  const onEvent = (event: JobEvent): void => {
    if (event.kind === "run")
      Object.assign(entry, { recipe: event.recipe, summary: summaryOf(event), notes: [] });
    if (event.kind === "note") entry.notes.push(event.text);
    if (event.kind === "progress") tell(event);
    if (event.kind === "step") tell({ ...event, ...speedometer?.after(event) });
  };
  const show = async (): Promise<saved.SavedRun> => {
    const run = await saved.showRun(entry);
    tell({ kind: "saved", run, lasting: isLasting() });
    return run;
  };
  const watch: TrainHooks["watch"] = async (device, plan) => {
    await saved.replaceRun(entry, start);
    const { log } = await show();
    const showResponses = await watchResponses(device, plan, (responses) =>
      tell({ kind: "responses", responses }),
    );
    if (log.length === 0) await showResponses?.(0);
    return { onWeights: (epoch, weights) => show().then(() => showResponses?.(epoch, weights)) };
  };
  const platform = browserPlatform({ picked: data?.files, start, host: pace });
  const shared = { core: chosenCore(), signal: pace.signal, onEvent };
  const { model, test, warnings } = await train(
    platform,
    { ...shared, data: data?.path ?? "synthetic", column: data?.columns, recipe, out },
    { watch, dataset: data ? undefined : (needs) => syntheticDataset(SYNTHETIC_PAIRS, needs) },
  );
  entry.notes.push(...warnings);
  if (test) entry.notes.push(scoreOn("the held-out test rows", test));
  try {
    if (!data?.test) return;
    // The test sheet needs no split, and its paired images are not read.
    const { image, label, group } = data.columns ?? {};
    const column = { image, label, ...(group && { group }) };
    entry.notes.push(
      scoreOn(data.test, await evaluate(platform, { ...shared, model, data: data.test, column })),
    );
  } finally {
    await saved.updateRun(entry);
    await show();
  }
}

function scoreOn(what: string, { accuracy, samples }: Assessment): string {
  return `On ${what}, the model is right for ${Math.round(accuracy * samples)} of ${counted(samples, "image")}.`;
}

function summaryOf({ model, samples, classes }: RunOutline): string {
  const heldOut = samples.validation > 0 ? ` and ${samples.validation} for validation` : "";
  return `Model: ${model}. Data: ${counted(samples.train, "sample")} for training${heldOut}, of ${someOf(classes.map(quoted))}.`;
}
