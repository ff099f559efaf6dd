// The one job that is under way: its platform, and the ways to follow, pause and stop it.
import type { Sample } from "../../../src/data/dataset.js";
import { unpackModel } from "../../../src/models/io/packed.js";
import type { StoredModel } from "../../../src/models/stored.js";
import type { CheckResult } from "../../../src/workflows/check.js";
import type { JobEvent } from "../../../src/workflows/events.js";
import type { Platform } from "../../../src/workflows/platform.js";
import { type Speed, Speedometer } from "../../../src/workflows/speedometer.js";
import type { DeviceRequest } from "../../../src/workflows/steps/device.js";
import { chosenCore } from "../device.js";
import { describeLeftOut, videosAndDicomIn } from "../left-out.js";
import { readModel } from "../model-files.js";
import { browserPlatform } from "../platform.js";
import { keptDevice } from "./kept-device.js";
import { Pace } from "./pace.js";
import type { Materials, Settings, StartChoice } from "./requests.js";
import type { Responses } from "./responses.js";
import type { RunState } from "./run-state.js";
import { startOfRun } from "./runs.js";

export type PageEvent =
  | (JobEvent & { speed?: Speed })
  | { kind: "findings"; findings: CheckResult; samples: Sample[] }
  | { kind: "contact sheet"; url: string }
  | { kind: "saved"; run: RunState }
  | { kind: "responses"; responses: Responses };

/** Events reach the page apart from a job's answer. Awaiting one makes sure that it has arrived. */
export type Listener = (event: PageEvent) => unknown;

export interface Session {
  platform: Platform;
  start?: StoredModel;
  /** What every workflow that uses the GPU takes. */
  options: DeviceRequest & { signal: AbortSignal; onEvent: (event: JobEvent) => void };
}

let current: { pace: Pace; speedometer?: Speedometer } | undefined;

export async function openSession(
  { files, start }: Materials,
  { init }: Settings,
  tell: Listener,
): Promise<Session> {
  const job: typeof current = (current = { pace: new Pace() });
  const model = start && (await readStart(start));
  const onEvent = (event: JobEvent): void => {
    if (event.kind === "run") job.speedometer = new Speedometer(event.recipe.epochs);
    tell(event.kind === "step" ? { ...event, speed: job.speedometer?.after(event) } : event);
  };
  const leftOut = await videosAndDicomIn(files);
  for (const text of describeLeftOut(leftOut)) tell({ kind: "note", text });
  const device = await keptDevice({ wait: (result) => current!.pace.wait(result) });
  if (device)
    device.onCompile = (done, total) =>
      tell({ kind: "progress", activity: "Compiling kernels", done, total });
  return {
    platform: browserPlatform({
      picked: files,
      leftOut,
      start: model && { name: String(init), model },
      host: job.pace,
    }),
    start: model,
    options: { core: chosenCore(), device, signal: job.pace.signal, onEvent },
  };
}

export function setPaused(paused: boolean): void {
  current?.pace.setPaused(paused);
  current?.speedometer?.skip();
}

export function stopJob(): void {
  current?.pace.stop();
}

async function readStart(start: StartChoice): Promise<StoredModel | undefined> {
  if ("files" in start) return readModel(start.files);
  if ("ofRun" in start) return startOfRun(start.ofRun);
  const { name, ...description } = start.description;
  return unpackModel(description, await start.blob.arrayBuffer());
}
