// Trains a run or a study, and keeps its entry up to date meanwhile.
import { distinct } from "../../../src/collections.js";
import { InputError } from "../../../src/errors.js";
import type { DecisionOptions } from "../../../src/evaluate/operating-point.js";
import type { StudyMetrics } from "../../../src/workflows/folders/study-outcome.js";
import { Job } from "../../../src/workflows/steps/job.js";
import { gatherData } from "../../../src/workflows/steps/report-data.js";
import { study } from "../../../src/workflows/study.js";
import { train, type TrainHooks } from "../../../src/workflows/train.js";
import { whileTraining } from "../../training-lock.js";
import type { PickedFile } from "../picked-files.js";
import { browserStorage } from "../storage.js";
import type { DataChoice, Materials, RunRequest } from "./requests.js";
import { watchResponses } from "./responses.js";
import { withFreeName } from "./run-names.js";
import { stateOf } from "./run-state.js";
import {
  deleteRun,
  folderOf,
  newEntry,
  readRun,
  type Results,
  type RunEntry,
  runIds,
  saveRun,
  withRun,
} from "./runs.js";
import { scoreOn } from "./scoring.js";
import { type Listener, openSession, type PageEvent, type Session } from "./session.js";

/** The run is kept only once its data, its model and the GPU have proved usable. */
export function startRun(request: RunRequest, materials: Materials, tell: Listener): Promise<void> {
  return withFreeName(request.name, async (name) => {
    const entry = newEntry({ ...request, name });
    try {
      await browserStorage.withLock(entry.id, () => advance(entry, materials, tell));
    } finally {
      if (!(await runIds()).includes(entry.id)) await deleteRun(entry.id);
    }
  });
}

/** Does what is left of a run. With another `decision`, what is left of a finished one is to fit that. */
export function continueRun(
  id: string,
  { files, decision }: { files: PickedFile[]; decision?: DecisionOptions },
  tell: Listener,
): Promise<void> {
  return withRun(id, (entry) =>
    (decision ? refit : advance)(
      { ...entry, decision: decision ?? entry.decision },
      { files, start: { ofRun: id } },
      tell,
    ),
  );
}

/** Scores a finished run on other data, in place of any that it was scored on before. */
export function scoreRun(id: string, test: DataChoice, files: PickedFile[], tell: Listener): Promise<void> {
  return withRun(id, async (entry) => {
    const tested = await scoreOn(test, entry, await openSession({ files }, {}, tell));
    await publish({ ...entry, test, results: { ...entry.results!, tested } }, tell);
  });
}

/** Refuses a folder that does not hold the run's own data. */
export async function confirmFolder(id: string, files: PickedFile[], tell: Listener): Promise<void> {
  const entry = await readRun(id);
  const { platform, options } = await openSession({ files }, {}, tell);
  await gatherData(new Job(platform, options), folderOf(entry)).catch((cause: Error) => {
    if (!(cause instanceof InputError && cause.option === "data")) throw cause;
    throw new InputError(
      `These are not the images, labels and groups that the run began with. Choose ${entry.source.data[0]} as it was then, or start a new run.`,
    );
  });
}

/** A decision that is refused leaves the run with its results and its earlier decision. */
async function refit(entry: RunEntry, materials: Materials, tell: Listener): Promise<void> {
  const session = await openSession(materials, entry.settings, tell);
  entry.results = await (entry.study ? runStudy(entry, session) : trainModel(entry, session, tell));
  await scoreTestSet(entry, session, tell);
}

function advance(entry: RunEntry, materials: Materials, tell: Listener): Promise<void> {
  return whileTraining(entry.id, () => trainAndScore({ ...entry, results: undefined }, materials, tell));
}

async function trainAndScore(entry: RunEntry, materials: Materials, tell: Listener): Promise<void> {
  // Until a model has begun, nothing is saved, so that a refusal leaves the run as it was.
  let saving: Promise<void> | undefined;
  const follow = (event: PageEvent): void => {
    tell(event);
    if (event.kind === "note") entry.notes = distinct([...entry.notes, event.text]);
    if (event.kind === "run") {
      const { model, classes, samples } = event;
      entry.outline = { model, classes, samples };
      saving ??= saveRun(entry, session.start);
      entry.recentEpochs = [];
    }
    if (event.kind === "epoch") entry.recentEpochs?.push(event);
    if (event.kind === "run" || event.kind === "epoch") saving = saving!.then(() => publish(entry, tell));
  };
  const session = await openSession(materials, entry.settings, follow);
  try {
    entry.results = await (entry.study ? runStudy(entry, session) : trainModel(entry, session, tell));
  } finally {
    await saving;
    entry.recentEpochs = undefined;
    if (saving || entry.results) await publish(entry, tell);
  }
  await scoreTestSet(entry, session, tell);
}

async function scoreTestSet(entry: RunEntry, session: Session, tell: Listener): Promise<void> {
  try {
    if (entry.test) entry.results!.tested = await scoreOn(entry.test, entry, session);
  } finally {
    await publish(entry, tell);
  }
}

async function publish(entry: RunEntry, tell: Listener): Promise<void> {
  await saveRun(entry);
  await tell({ kind: "saved", run: await stateOf(entry) });
}

async function trainModel(entry: RunEntry, { platform, options }: Session, tell: Listener): Promise<Results> {
  const watch: TrainHooks["watch"] = async (device, plan) => {
    const onWeights = await watchResponses(device, plan, (responses) =>
      tell({ kind: "responses", responses }),
    );
    if ((await stateOf(entry)).log.length === 0) await onWeights?.(0);
    return { onWeights };
  };
  const { source, settings, decision } = entry;
  const result = await train(
    platform,
    { ...source, ...settings, ...decision, ...options, out: folderOf(entry) },
    { watch },
  );
  // A test's warnings are shown with its scores.
  return { warnings: result.test ? [] : result.warnings, decision: result.decision, heldOut: result.test };
}

async function runStudy(entry: RunEntry, { platform, options }: Session): Promise<Results> {
  const { source, settings, decision } = entry;
  // The report that a study writes for itself is stored, so it may hold no image.
  const request = { ...source, ...settings, ...decision, ...entry.study, ...options, images: false };
  return {
    warnings: [],
    study: (await study(platform, { ...request, out: folderOf(entry) })) as StudyMetrics,
  };
}
