import type { Sample } from "../../../src/data/dataset.js";
import { check, type CheckResult } from "../../../src/workflows/check.js";
import type { JobEvent } from "../../../src/workflows/events.js";
import type { Storage } from "../../../src/workflows/platform.js";
import type { Materials, RunRequest } from "./requests.js";
import { type Listener, openSession, stopJob } from "./session.js";

export interface CheckRequest extends Pick<RunRequest, "source" | "settings"> {
  /** Whether to go on to what needs the GPU: the contact sheet, and timing a step. */
  rehearses: boolean;
}

/** The findings, the samples and the contact sheet are each told as soon as they are ready. */
export async function checkData(
  { source, settings, rehearses }: CheckRequest,
  materials: Materials,
  tell: Listener,
): Promise<void> {
  const { platform, options } = await openSession(materials, settings, tell);
  let samples: Sample[] = [];
  let told: unknown;
  const tellFindings = (findings: CheckResult): unknown =>
    (told = tell({ kind: "findings", findings, samples }));
  const onEvent = (event: JobEvent): void => {
    if (event.kind !== "checked") return options.onEvent(event);
    tellFindings(event.findings);
    if (rehearses) return;
    stopJob();
    options.signal.throwIfAborted();
  };
  // The contact sheet is all that a check writes. The page's security policy allows only images that are part of it.
  const storage: Storage = {
    ...platform.storage,
    async write(_, png) {
      await tell({
        kind: "contact sheet",
        url: `data:image/png;base64,${platform.base64(png as Uint8Array)}`,
      });
    },
  };
  try {
    const request = { ...source, ...settings, ...options, onEvent };
    tellFindings(await check({ ...platform, storage }, request, { onSamples: (read) => (samples = read) }));
  } finally {
    await told;
  }
}
