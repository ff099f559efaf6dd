import { check, type CheckResult } from "../../../src/workflows/check.js";
import { collectFiles } from "../storage.js";
import type { Materials, RunRequest } from "./requests.js";
import { type Listener, openSession } from "./session.js";

export interface Checked {
  findings: CheckResult;
  /** A PNG file. Data that cannot be trained on has none. */
  contactSheet?: Blob;
}

export async function checkData(
  { source, settings }: Pick<RunRequest, "source" | "settings">,
  materials: Materials,
  tell: Listener,
): Promise<Checked> {
  const { platform, options } = await openSession(materials, settings, tell);
  let findings!: CheckResult;
  const [sheet] = await collectFiles(async (folder) => {
    findings = await check(platform, { ...source, ...settings, ...options, sheet: `${folder}/sheet.png` });
  });
  return { findings, contactSheet: sheet?.blob };
}
