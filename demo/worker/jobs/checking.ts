import { check, type CheckResult } from "../../../src/workflows/check.js";
import type { Storage } from "../../../src/workflows/platform.js";
import type { Materials, RunRequest } from "./requests.js";
import { type Listener, openSession } from "./session.js";

export async function checkData(
  { source, settings }: Pick<RunRequest, "source" | "settings">,
  materials: Materials,
  tell: Listener,
): Promise<CheckResult> {
  const { platform, options } = await openSession(materials, settings, tell);
  // The contact sheet is all that a check writes. It is shown at once, since timing a step may take minutes.
  const storage: Storage = {
    ...platform.storage,
    async write(_, png) {
      await tell({ kind: "contact sheet", png: new Blob([png as BlobPart], { type: "image/png" }) });
    },
  };
  return check({ ...platform, storage }, { ...source, ...settings, ...options });
}
