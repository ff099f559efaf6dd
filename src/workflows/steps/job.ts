// What every workflow begins with: its options checked, and a way to report and to be stopped.
import { z } from "zod";
import { InputError, option } from "../../errors.js";
import type { StoredModel } from "../../models/stored.js";
import { plainIssue } from "../../plain-issues.js";
import type { JobEvent } from "../events.js";
import type { Platform } from "../platform.js";
import type { SpareDevice } from "./spare-device.js";

export const jobOptions = {
  /** Called with each event, as it happens. */
  onEvent: z
    .custom<(event: JobEvent) => void>((value) => typeof value === "function", "must be a function")
    .optional(),
  /** Once it is aborted, the job saves what it has and rejects with the signal's reason. */
  signal: z.custom<AbortSignal>((value) => value instanceof AbortSignal, "must be an AbortSignal").optional(),
};

export const pathOption = z.string("must be a path").min(1, "must be a path");

export const pathsOption = z.union(
  [pathOption.transform((path) => [path]), z.array(pathOption).min(1, "must name at least one path")],
  "must be a path or a list of paths",
);

/** Lists every option that is unknown or invalid. One that is `undefined` counts as left out. */
export function checkOptions<Schema extends z.ZodObject>(schema: Schema, options: unknown): z.output<Schema> {
  if (typeof options !== "object" || options === null || Array.isArray(options))
    throw new InputError("A job takes one object, which holds its options.");
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const result = schema.safeParse(Object.fromEntries(given), { error: plainIssue });
  if (result.success) return result.data;

  const known = Object.keys(schema.shape).sort().join(", ");
  const faults = result.error.issues.map((issue) =>
    issue.code === "unrecognized_keys" && issue.path.length === 0
      ? `There is no option ${issue.keys.map((name) => option(name)).join(" or ")}. The options are ${known}.`
      : `${option(String(issue.path[0]))}: ${issue.message}.`,
  );
  throw new InputError(faults.join("\n"));
}

/** One call of a workflow. */
export class Job {
  readonly signal: AbortSignal;
  readonly emit: (event: JobEvent) => void;
  /** Set by a job that trains, which must close it. */
  spareDevice?: SpareDevice;

  constructor(
    readonly platform: Platform,
    { onEvent, signal }: z.output<z.ZodObject<typeof jobOptions>> = {},
  ) {
    this.signal = signal ?? new AbortController().signal;
    this.signal.throwIfAborted();
    this.emit = (event) => onEvent?.(event);
  }

  status(text: string): void {
    this.emit({ kind: "status", text });
  }

  note(...notes: string[]): void {
    for (const text of notes) this.emit({ kind: "note", text });
  }

  /** A callback for a count's progress. It is also where a job that was asked to stop does so. */
  progress(activity: string): (done: number, total: number) => void {
    return (done, total) => {
      this.signal.throwIfAborted();
      this.emit({ kind: "progress", activity, done, total });
    };
  }

  async readModel(reference: string): Promise<StoredModel> {
    const model = await this.platform.readModel(reference, {
      onProgress: (file, done, total) => {
        this.signal.throwIfAborted();
        this.emit({ kind: "download", file, done, total });
      },
    });
    this.note(...(model.notes ?? []));
    return model;
  }

  async readClassifier(reference: string): Promise<StoredModel> {
    const model = await this.readModel(reference);
    if (model.classes.length > 0) return model;
    throw new InputError(
      `${reference} is a backbone with no classes. Fine-tune it first: train with ${option("init", reference)}.`,
      { option: "model" },
    );
  }
}
