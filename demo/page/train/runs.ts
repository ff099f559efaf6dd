// The runs in this browser's store. Every tab shows what the store holds, and tells the others when it changes that.
import { computed, signal } from "@preact/signals";
import { trainingEnded } from "../../training-lock.js";
import type { Responses } from "../../worker/jobs/responses.js";
import type { RunRequest, StartChoice } from "../../worker/jobs/requests.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import type { Listener } from "../../worker/jobs/session.js";
import type { Folder } from "../data/folder.js";
import { explain } from "../messages.js";
import { jobs, runJob } from "./activity.js";
import { filesOfRun, keepFolder } from "./run-folders.js";

/** The newest first. */
export const runs = signal<RunState[]>([]);
/** Why some stored runs cannot be listed. */
export const unreadable = signal<string[]>([]);
export const shownId = signal<string>();
export const shownRun = computed(() => runs.value.find(({ id }) => id === shownId.value));

/** The run that this tab trains or trained last, with what only this tab knows of it. */
export const ownRun = signal<{ id: string; isActive: boolean; responses: Responses[]; error?: string }>();

const otherTabs = new BroadcastChannel("lumengrad runs");
otherTabs.onmessage = () => void refresh();

let lastRefresh = Promise.resolve();
const awaited = new Set<string>();

/** One at a time, so that an older listing never replaces a newer one. */
function refresh(): Promise<void> {
  return (lastRefresh = lastRefresh.then(async () => {
    const listing = await jobs.listRuns();
    [runs.value, unreadable.value] = [listing.runs, listing.problems];
    for (const { id, running } of listing.runs) {
      if (!running || awaited.has(id)) continue;
      awaited.add(id);
      void trainingEnded(id).then(() => {
        awaited.delete(id);
        return refresh();
      });
    }
  }));
}

export function storeChanged(): Promise<void> {
  otherTabs.postMessage("changed");
  return refresh();
}

/** Shows the newest of the runs that earlier visits left. */
export async function openStore(): Promise<void> {
  const refusal = await jobs.adoptReleasedRun().catch(explain);
  await refresh();
  if (refusal) unreadable.value = [refusal, ...unreadable.value];
  shownId.value = runs.value[0]?.id;
}

/** Whether it has one model to save or to predict with. A running job's stored model lags behind what is shown. */
export function hasModel({ study, running, log }: RunState): boolean {
  return !study && !running && log.length > 0;
}

export function startRun(request: RunRequest, folders: Folder[], start?: StartChoice): Promise<void> {
  const files = folders.flatMap(({ files }) => files);
  return train((tell) => jobs.startRun(request, { files, start }, tell), folders);
}

export async function resumeRun(run: RunState): Promise<void> {
  const files = await filesOfRun(run);
  await train((tell) => jobs.continueRun(run.id, { files }, tell));
}

/** A failure before the run is under way goes to the caller's form, and a later one to the run's screen. */
async function train(job: (tell: Listener) => Promise<void>, folders: Folder[] = []): Promise<void> {
  let id: string | undefined;
  let responses: Responses[] = [];
  let error: string | undefined;
  const listen: Listener = (event) => {
    if (event.kind === "responses") responses = [...responses, event.responses];
    else if (event.kind === "saved") {
      if (!id) {
        for (const folder of folders) keepFolder(event.run, folder);
        void refresh().then(() => (shownId.value = id));
      }
      id = event.run.id;
      void storeChanged();
    } else return;
    if (id) ownRun.value = { id, isActive: true, responses };
  };
  try {
    await runJob("Preparing", (tell) => job(tell).finally(storeChanged), listen);
  } catch (cause) {
    if (!id) throw cause;
    [shownId.value, error] = [id, explain(cause)];
  } finally {
    if (id) ownRun.value = { id, isActive: false, responses, error };
  }
}

export async function deleteRun({ id, name }: RunState): Promise<void> {
  if (!confirm(`This deletes “${name}” and its model from this browser. Files that you have saved stay.`))
    return;
  await jobs.deleteRun(id);
  await storeChanged();
  shownId.value = runs.value[0]?.id;
}
