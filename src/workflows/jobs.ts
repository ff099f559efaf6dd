// The jobs, bound to one platform.
import type { StoredModel } from "../models/stored.js";
import { check } from "./check.js";
import { evaluate } from "./evaluate.js";
import { explain } from "./explain.js";
import { exportModel } from "./export.js";
import { predict } from "./predict.js";
import { report } from "./report.js";
import { study } from "./study.js";
import { train } from "./train.js";

const WORKFLOWS = { check, train, evaluate, predict, explain, study, report, exportModel };

type Workflows = typeof WORKFLOWS;
export type Jobs = {
  [Name in keyof Workflows]: (options: Parameters<Workflows[Name]>[1]) => ReturnType<Workflows[Name]>;
};

export function jobsOn(platform: Parameters<typeof exportModel>[0]): Jobs {
  const bound = Object.entries(WORKFLOWS).map(([name, job]) => [
    name,
    (options: never) => job(platform, options),
  ]);
  return Object.fromEntries(bound) as Jobs;
}

/** A `File` from a folder that the user chose, or any blob under a path. */
export type BrowserFile = File | { path: string; blob: Blob };

export interface BrowserInputs {
  /** What a job's `data` and `images` name, by their paths. */
  files: Iterable<BrowserFile>;
  /** A starting model's files, which `init: "start"` then names. A page cannot download one. */
  start?: Iterable<BrowserFile> | StoredModel;
}

/** What the jobs write goes to the browser's own storage. */
export interface BrowserJobs extends Jobs {
  /** The files that a job wrote below a folder, by their paths within it. */
  filesIn(folder: string): Promise<{ path: string; blob: Blob }[]>;
  remove(folder: string): Promise<void>;
}

export type OpenJobs = (inputs: BrowserInputs) => Promise<BrowserJobs>;
